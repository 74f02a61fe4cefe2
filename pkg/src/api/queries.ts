// The operations that change nothing.
import type {
  Call,
  Cycle,
  Event,
  EventFilter,
  Exposure,
  Failure,
  Inspection,
  InspectionTool,
  Result,
  Verification,
} from "../../generated/types.js";
import { DEFAULT_POLICY, Operation, run } from "../wasm/engine.js";
import { checkOptions, wrongType } from "../wasm/error.js";
import { callLines, line, resultLines, stateOf } from "../wasm/request.js";
import { type Policy, textOf } from "./policy.js";
import type { State } from "./steps.js";

/** Lays a state open: budgets, circuits, a profile of each tool and the recent errors. */
export function inspect(policy: Policy, state: State): Inspection {
  return run(Operation.inspect, textOf(policy), "", stateOf(state));
}

/** What kind of failure a result is, or `null` when it is none. */
export function classify(result: Result, call?: Call): Failure | null {
  const about = call === undefined || call === null ? "" : `call\n${callLines(call)}`;
  return run(Operation.classify, DEFAULT_POLICY, `${about}\n${resultLines(result).text}`);
}

/** Whether a sequence ends in A, B, A, B. */
export function detectAbab(sequence: readonly string[]): boolean {
  return run(Operation.detectAbab, DEFAULT_POLICY, line(sequence));
}

/** The cycle at the end of a sequence, or `null` when there is none. */
export function detectCycle(sequence: readonly string[]): Cycle | null {
  return run(Operation.detectCycle, DEFAULT_POLICY, line(sequence));
}

/** Masks the secrets in a text. */
export function redact(text: string): string {
  if (typeof text !== "string") throw wrongType("text", "text", text);
  return run(Operation.redact, DEFAULT_POLICY, text);
}

/** Checks a stored log, and that it ends where `state` says. Without a state, a log that was cut off looks whole. */
export function verifyEvents(policy: Policy, state: State, events: readonly Event[]): Verification {
  return run(Operation.verifyEvents, textOf(policy), line(events), stateOf(state));
}

/** The events that match every field of the filter. */
export function filterEvents(events: readonly Event[], filter: EventFilter = {}): Event[] {
  if (!Array.isArray(events)) throw wrongType("events", "a list", events);
  const positions = run<number[]>(Operation.filterEvents, DEFAULT_POLICY, `${line(filter)}\n${line(events)}`);
  return positions.map((position) => events[position]);
}

/** How the inspection tools are offered to the model. */
export interface InspectionOptions {
  /** Absent: `deferred`. */
  exposure?: Exposure | undefined;
}

export function inspectionTools(options: InspectionOptions = {}): InspectionTool[] {
  checkOptions(options, "options", ["exposure"]);
  return run(Operation.inspectionTools, DEFAULT_POLICY, line(options.exposure ?? "deferred"));
}

/** Answers a call to an inspection tool, as JSON text for the model. */
export function runInspectionTool(policy: Policy, state: State, name: string, args: unknown): string {
  return run(Operation.runInspectionTool, textOf(policy), `${name}\n${line(args ?? {})}`, stateOf(state));
}
