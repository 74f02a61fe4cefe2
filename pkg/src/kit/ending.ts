// The end of a run, for runtimes whose model ends it by answering without a call.

import { type AnyGuard, inspect, type RunOutcome } from "curbline";
import { type Referee, say } from "./referee.js";

/** What becomes of a final answer. */
export interface Ending {
  outcome: RunOutcome;
  /** Present when the model must go on: what it is told. */
  sendBack?: string;
}

/** Whether the policy names checks. Only then is a model sent back. */
export function namesChecks(guard: AnyGuard): boolean {
  return inspect(guard.policy, undefined).checks.length > 0;
}

/** Judges a final answer. It never rejects: a guard that fails has halted the run. */
export async function judgeEnding(
  guard: AnyGuard,
  referee: Referee,
  answer: string,
  canGoOn: boolean,
): Promise<Ending> {
  try {
    const checked = namesChecks(guard);
    const final = !checked || !canGoOn || referee.notice?.halt === true;
    const { verdict } = await guard.checkStop({ last_assistant_message: answer, final });
    if (checked) referee.report(verdict, { phase: "stop" });
    const outcome = await outcomeOf(guard);
    return outcome === "running" && verdict.effect === "refuse" ? { outcome, sendBack: say(verdict) } : { outcome };
  } catch {
    return { outcome: "halted" };
  }
}

export async function outcomeOf(guard: AnyGuard): Promise<RunOutcome> {
  try {
    return (await guard.inspect()).outcome;
  } catch {
    return "halted";
  }
}
