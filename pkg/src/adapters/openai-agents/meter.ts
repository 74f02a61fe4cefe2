// The SDK tells a tool nothing of the model's reply but a running total of usage, which a run shares
// with its handoffs and nested runs. Each turn is read as the growth of that total.

import type { Usage } from "@openai/agents";
import type { Turn } from "curbline";

const ZERO = { requests: 0, inputTokens: 0, outputTokens: 0, cachedInputTokens: 0, cacheWriteTokens: 0 };
type Totals = typeof ZERO;

function totalsOf({ requests, inputTokens, outputTokens, inputTokensDetails }: Usage): Totals {
  const sum = (key: string) => inputTokensDetails.reduce((total, details) => total + (details[key] ?? 0), 0);
  return {
    requests,
    inputTokens,
    outputTokens,
    cachedInputTokens: sum("cached_tokens"),
    cacheWriteTokens: sum("cache_write_tokens"),
  };
}

export class Meter {
  /** The model that is being called. */
  model: string | undefined;
  readonly #atFirstSight: Totals;
  #counted: Totals | undefined;

  constructor(private readonly usage: Usage) {
    this.#atFirstSight = totalsOf(usage);
  }

  /** Starts counting, once. What a resumed run had used was counted before it was saved. */
  start(resumed: boolean): void {
    this.#counted ??= resumed ? this.#atFirstSight : ZERO;
  }

  /** A turn for each request since the last reading. The last one carries the tokens of all. */
  read(): Turn[] {
    const [before, now] = [this.#counted ?? ZERO, totalsOf(this.usage)];
    this.#counted = now;
    const grown = (key: keyof Totals) => Math.max(0, now[key] - before[key]);
    return Array.from({ length: grown("requests") }, (_, index) => {
      const share = (key: keyof Totals) => (index === grown("requests") - 1 ? grown(key) : 0);
      return {
        model: this.model,
        usage: {
          inputTokens: share("inputTokens"),
          outputTokens: share("outputTokens"),
          cachedInputTokens: share("cachedInputTokens"),
          cacheWriteTokens: share("cacheWriteTokens"),
        },
      };
    });
  }
}
