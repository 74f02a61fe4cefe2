// A stand-in for a model, as in ai.mjs.
import { setTracingDisabled, Usage } from "@openai/agents";

setTracingDisabled(true);
let ids = 0;

export function scriptedModel(script, { input = 1, cached = 0, output = 1 } = {}) {
  const tokens = { inputTokens: input, outputTokens: output, totalTokens: input + output };
  const usage = () => new Usage({ requests: 1, ...tokens, inputTokensDetails: [{ cached_tokens: cached }] });
  return {
    async getResponse({ input }) {
      const items = typeof input === "string" ? [] : input;
      const news = items.slice(items.findLastIndex(({ type }) => type !== "function_call_result") + 1);
      const outputs = news.map(({ output }) => output);
      const texts = outputs.map((output) => output.text ?? JSON.stringify(output));
      const next = script(texts, outputs);
      return { usage: usage(), output: typeof next === "string" ? [answer(next)] : next.map(call) };
    },
    async *getStreamedResponse(request) {
      yield { type: "response_done", response: { id: `response_${++ids}`, ...(await this.getResponse(request)) } };
    },
  };
}

function answer(text) {
  return { type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text }] };
}

function call({ tool, args = {} }) {
  const json = typeof args === "string" ? args : JSON.stringify(args);
  return { type: "function_call", callId: `call_${++ids}`, name: tool, arguments: json, status: "completed" };
}
