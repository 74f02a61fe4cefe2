// What a replay comes to: the verdicts worth a look, and how far the run got before the first.

import type { Verdict } from "curbline";
import type { Judged } from "./replay.js";

export type Effect = Verdict["effect"];

export const EFFECTS: readonly Effect[] = ["allow", "warn", "ask", "refuse", "halt"];

/** What enforcement does or, in shadow mode, would do. */
export function effectOf(verdict: Verdict | undefined): Effect {
  return verdict?.wouldBe ?? verdict?.effect ?? "allow";
}

export function stops(effect: Effect): boolean {
  return effect !== "allow" && effect !== "warn";
}

/** The verdict that says most about a step: the stricter one, else the one with a failure. */
export function leadingVerdict({ before, after }: Judged): Verdict | undefined {
  const gap = EFFECTS.indexOf(effectOf(after)) - EFFECTS.indexOf(effectOf(before));
  return gap > 0 || (effectOf(before) === "allow" && after?.failure) ? after : before;
}

export interface Finding {
  /** The place of its step in the run, from 0. */
  index: number;
  /** The calls that had already run. */
  at: number;
  /** The call's number, from 1. A turn, or a claim of "done", has that of the call before it. */
  step: number;
  phase: "decide" | "record" | "stop" | "turn";
  tool: string | undefined;
  effect: Effect;
  verdict: Verdict;
}

export function findingsOf({ step, index, ran, before, after }: Judged): Finding[] {
  const tool = "call" in step ? step.call.tool : undefined;
  const number = "call" in step ? ran + 1 : ran;
  const found: Finding[] = [];
  const add = (at: number, phase: Finding["phase"], verdict: Verdict | undefined) => {
    const effect = effectOf(verdict);
    if (verdict && (effect !== "allow" || verdict.failure))
      found.push({ index, at, step: number, phase, tool, effect, verdict });
  };
  add(ran, "stop" in step ? "stop" : "turn" in step ? "turn" : "decide", before);
  add(ran + 1, "record", after);
  return found;
}

export interface Marks {
  /** The calls that had already run at the first warning. */
  firstWarn: number | null;
  /** The calls that had already run when one was first kept from running. */
  firstStop: number | null;
}

/** Refusing a claim of "done" sends the agent back to work: it keeps no call from running. */
export function keepsBack({ effect, phase }: Finding): boolean {
  return phase === "stop" ? effect === "halt" : stops(effect);
}

export function marksOf(findings: readonly Finding[]): Marks {
  return {
    firstWarn: findings.find(({ effect }) => effect === "warn")?.at ?? null,
    firstStop: findings.find(keepsBack)?.at ?? null,
  };
}
