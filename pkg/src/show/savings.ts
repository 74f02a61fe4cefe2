// What a run cost, and how much of that came after the point where the guard would have stopped it.

import type { Step } from "../harness/logs/index.js";
import { fields } from "../harness/logs/json.js";

export interface Spending {
  tokens: number;
  costUsd: number;
}

export const nothingSpent = (): Spending => ({ tokens: 0, costUsd: 0 });

/** Adds a turn's usage. A log promises no shape. */
export function spend(total: Spending, step: Step): void {
  if (!("turn" in step)) return;
  const { inputTokens, outputTokens, costUsd } = fields(step.turn.usage);
  const amount = (value: unknown) => (typeof value === "number" ? value : 0);
  total.tokens += amount(inputTokens) + amount(outputTokens);
  total.costUsd += amount(costUsd);
}

/** As in "1,200 model tokens and $0.42", or "" when the log has no figures. */
export function spendingText({ tokens, costUsd }: Spending): string {
  const dollars = costUsd.toLocaleString("en-US", {
    style: "currency",
    currency: "USD",
    maximumFractionDigits: costUsd < 0.1 ? 4 : 2,
  });
  return [tokens > 0 && `${tokens.toLocaleString("en-US")} model tokens`, costUsd > 0 && dollars]
    .filter(Boolean)
    .join(" and ");
}
