// The verdict for an operation that lost every race for the state.
//
// The engine cannot give it, since it never sees a store. It starts from what the engine says of
// the latest state, and takes back whatever counted on a write: a permission, or a retry.

import type { Effect, Verdict } from "../../generated/types.js";

const LONGEST_WAIT_MS = 250;

export const CONTENTION = "retry_contention";
export const CONTENTION_REASON = "other writers kept changing the state, so nothing was stored";

/** Rivals that waited alike would collide again. */
export function waitUpTo(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, Math.random() * Math.min(ms, LONGEST_WAIT_MS)));
}

/** For `decide` and `checkStop`: a verdict that was not stored lets nothing through. */
export function unstoredDecision(verdict: Verdict): Verdict {
  const effect = verdict.wouldBe ?? verdict.effect;
  if (effect === "refuse" || effect === "halt") return contended(verdict, effect);
  const { stop: _stop, loop: _loop, ...rest } = verdict;
  const advice = "The guard was too busy to check this. Nothing is wrong with it: try again.";
  return contended({ ...rest, decision: "retry", allowedAction: "retry", severity: "warning", advice }, "refuse");
}

/** For `record`: the call has run, so its result stands, but a retry that was not paid for does not. */
export function unstoredResult(verdict: Verdict): Verdict {
  const effect = verdict.wouldBe ?? verdict.effect;
  const { failure } = verdict;
  if (!failure?.retry) return contended(verdict, effect);
  const withheld = { ...failure, retry: false, code: CONTENTION };
  if (failure.retriesLeft !== undefined) withheld.retriesLeft = failure.retriesLeft + 1;
  if (effect !== "allow") return contended({ ...verdict, failure: withheld }, effect);
  const advice = "The call failed, and the guard was too busy to grant a retry. Do not repeat it at once.";
  return contended({ ...verdict, failure: withheld, decision: "debug", allowedAction: "debug", advice }, effect);
}

function contended(verdict: Verdict, effect: Effect): Verdict {
  const trace = [...verdict.trace];
  if (!trace.some((step) => step.effect === "refuse" || step.effect === "halt")) {
    trace.push({ gate: "store", effect, reason: CONTENTION_REASON });
  }
  const named = { ...verdict, code: CONTENTION, reason: CONTENTION_REASON, trace };
  if (verdict.wouldBe !== undefined) return { ...named, wouldBe: effect };
  return { ...named, effect, allow: effect === "allow" || effect === "warn" };
}
