// Curbline's own runs. Only the outline is checked here: the engine judges each call and result.

import type { Call, Command, Result, Turn } from "curbline";
import { type Fields, isFields, string } from "../json.js";
import type { Step } from "../run.js";

export const OWN_FORMAT = "Curbline";

export function isOwnStep(entry: Fields): boolean {
  return isFields(entry.call) || isFields(entry.control) || isFields(entry.stop) || isFields(entry.turn);
}

/** The step, or what is wrong with it. */
export function stepOf(value: unknown): Step | string {
  if (!isFields(value)) return "is not an object";
  const kinds = ["call", "control", "stop", "turn"].filter((key) => key in value);
  const [kind] = kinds;
  if (kind === undefined || kinds.length > 1) return "must have one of `call`, `control`, `stop` and `turn`";
  const body = value[kind];
  if (!isFields(body)) return `has a \`${kind}\` that is not an object`;
  if (kind === "stop") return { stop: body };
  if (kind === "turn") return { turn: body as Turn };
  if (kind === "control") return { control: body as unknown as Command, said: string(value.said) ?? "" };
  const call = body as unknown as Call;
  if (isFields(value.result)) return { call, result: value.result as Result };
  if (value.result !== undefined && value.result !== null) return "has a `result` that is not an object";
  // A misspelt `result` would otherwise read as a call that never returned.
  const other = Object.keys(value).find((key) => key !== "call" && key !== "result");
  return other === undefined || value.result === null ? { call } : `has \`${other.slice(0, 40)}\` but no \`result\``;
}

/** The steps, or the first one that is wrong. */
export function ownSteps(values: readonly unknown[]): Step[] | { fault: string } {
  const steps: Step[] = [];
  for (const [index, value] of values.entries()) {
    const step = stepOf(value);
    if (typeof step === "string") return { fault: `step ${index + 1} ${step}` };
    steps.push(step);
  }
  return steps;
}
