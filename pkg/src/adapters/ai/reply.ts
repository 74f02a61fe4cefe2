// A reply of the model's, as a turn for the engine.

import type { StepResult, ToolSet } from "ai";
import type { Turn } from "curbline";

/** What the end of a model call and a finished step both tell. */
export type Reply = Pick<StepResult<ToolSet>, "usage" | "finishReason" | "providerMetadata"> & {
  content: Readonly<StepResult<ToolSet>["content"]>;
  modelId: string;
};

export function turnOf({ content, usage, modelId, providerMetadata }: Reply): Turn & { text: string; calls: number } {
  // Vercel's AI Gateway gives each call's price, as text. It is 0 for a call that the user's own key pays.
  const costUsd = Number(providerMetadata?.gateway?.cost);
  return {
    text: content.map((part) => (part.type === "text" ? part.text : "")).join(""),
    calls: content.filter((part) => part.type === "tool-call" && !part.providerExecuted).length,
    model: modelId,
    usage: {
      inputTokens: usage.inputTokens,
      outputTokens: usage.outputTokens,
      cachedInputTokens: usage.inputTokenDetails.cacheReadTokens,
      cacheWriteTokens: usage.inputTokenDetails.cacheWriteTokens,
      ...(costUsd > 0 && { costUsd }),
    },
  };
}
