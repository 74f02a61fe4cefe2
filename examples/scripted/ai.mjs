// A stand-in for a model, so that no API key is needed. `script` gets what the model was shown since
// its last reply, as texts and as sent, and returns a list of `{ tool, args }` or a final answer.
// Each reply reports the same tokens, of which `input` includes `cached`.
import { convertArrayToReadableStream, MockLanguageModelV4 } from "ai/test";

let ids = 0;

export function scriptedModel(script, { input = 1, cached = 0, output = 1 } = {}) {
  const usage = { inputTokens: { total: input, cacheRead: cached }, outputTokens: { total: output } };
  function reply({ prompt }) {
    const news = prompt.slice(prompt.findLastIndex(({ role }) => role !== "tool") + 1);
    const outputs = news.flatMap(({ content }) => content.flatMap((part) => part.output ?? []));
    const next = script(outputs.map(textOf), outputs);
    const done = typeof next === "string";
    const content = done ? [{ type: "text", text: next }] : next.map(toolCall);
    return { content, usage, warnings: [], finishReason: { unified: done ? "stop" : "tool-calls" } };
  }
  return new MockLanguageModelV4({
    modelId: "scripted",
    doGenerate: async (request) => reply(request),
    async doStream(request) {
      const { content, finishReason } = reply(request);
      const parts = [...content.flatMap(streamed), { type: "finish", finishReason, usage }];
      return { stream: convertArrayToReadableStream(parts) };
    },
  });
}

function toolCall({ tool, args = {} }) {
  return { type: "tool-call", toolCallId: `call_${++ids}`, toolName: tool, input: JSON.stringify(args) };
}

function streamed(part) {
  if (part.type !== "text") return [part];
  return ["text-start", "text-delta", "text-end"].map((type) => ({ type, id: "answer", delta: part.text }));
}

function textOf({ value, reason = "" }) {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? reason);
}
