// A stand-in for a model, as in ai.mjs.
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";

for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"]) {
  delete process.env[name];
}
let ids = 0;

export function scriptedModel(script, { input = 1, cached = 0, output = 1 } = {}) {
  const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
  const metadata = () => ({
    usage_metadata: { ...usage, input_token_details: { cache_read: cached } },
    response_metadata: { model_name: "scripted" },
  });
  class Scripted extends BaseChatModel {
    _llmType() {
      return "scripted";
    }

    bindTools() {
      return this;
    }

    async _generate(messages) {
      const news = messages.slice(messages.findLastIndex(({ type }) => type !== "tool") + 1);
      const texts = news.map(({ content }) => (typeof content === "string" ? content : JSON.stringify(content)));
      const next = script(texts, news);
      const fields = typeof next === "string" ? { content: next } : { content: "", tool_calls: next.map(call) };
      const message = new AIMessage({ ...fields, ...metadata() });
      return { generations: [{ text: "", message }] };
    }
  }
  return new Scripted({});
}

function call({ tool, args = {} }) {
  return { type: "tool_call", id: `call_${++ids}`, name: tool, args };
}
