// What one answer of a model cost, from any provider's figures.

import type { Usage } from "curbline";
import { defined, fields } from "./json.js";

const amount = (value: unknown) => (typeof value === "number" && value >= 0 && value < Infinity ? value : undefined);
const count = (...values: unknown[]) => values.map(amount).find(Number.isSafeInteger);

/** The sum of the counts that are there, if any is. */
export function total(...values: unknown[]): number | undefined {
  const counts = values.flatMap((value) => count(value) ?? []);
  return counts.length > 0 ? counts.reduce((sum, each) => sum + each) : undefined;
}

/** Reads the names of Anthropic, OpenAI and ATIF. Only Anthropic leaves cached tokens out of its input. */
export function usageOf(figures: unknown, cost?: unknown): Usage | undefined {
  const given = fields(figures);
  const details = fields(given.prompt_tokens_details ?? given.input_tokens_details);
  const { cache_read_input_tokens: read, cache_creation_input_tokens: written } = given;
  const usage = defined<Usage>({
    inputTokens: count(given.prompt_tokens) ?? total(given.input_tokens, read, written),
    outputTokens: count(given.completion_tokens, given.output_tokens),
    cachedInputTokens: count(read, given.cached_input_tokens, given.cached_tokens, details.cached_tokens) || undefined,
    cacheWriteTokens: count(written, given.cache_write_input_tokens) || undefined,
    costUsd: amount(cost ?? given.cost_usd ?? given.cost),
  });
  return Object.keys(usage).length > 0 ? usage : undefined;
}
