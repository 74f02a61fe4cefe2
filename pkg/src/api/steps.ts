// The operations that take a state and return the next one.
import type { Call, Command, Event, Result, Turn, Verdict } from "../../generated/types.js";
import { Operation, run } from "../wasm/engine.js";
import { CurblineError } from "../wasm/error.js";
import { wellFormed } from "../wasm/natural.js";
import { callLines, commandLines, resultLines, stateOf, stopLine, turnLine } from "../wasm/request.js";
import { type Policy, textOf } from "./policy.js";

/** What `control` returns. */
export interface Controlled {
  /** Pass it to the next call. When nothing changed, it is the very state that was passed in. */
  state: Uint8Array;
  /** Append them to the run's log. */
  events: Event[];
}

/** What `decide`, `recordTurn` and `checkStop` return. */
export interface Outcome extends Controlled {
  /** The answer. */
  verdict: Verdict;
}

/** What `record` returns. */
export interface Recorded extends Outcome {
  /** For the model: the result's output and error, redacted and clipped. */
  output: string;
  /** Present when `output` lost its middle, to `output.maxBytes` or to a budget. */
  clipped?: true;
}

/** A claim of "done": an object with stop fields, or with a `last_assistant_message` that ends in them. */
export type StopPayload = object;

/** A stored state. `undefined` and `null` start a run. */
export type State = Uint8Array | undefined | null;

/** The engine leaves out a state or an output that it did not change. */
type Reply = Omit<Recorded, "state" | "output"> & Partial<Recorded> & InGroups;

/** Something to read or change in one blob of a group. */
export interface GroupRequest {
  key: string;
  body: string;
}

/** What a step has besides, under a policy from `forRun` with groups. `src/model/group.rs` explains it. */
export interface InGroups {
  groups?: Record<"requests" | "ifStored" | "ifDropped", GroupRequest[]> | undefined;
}

/** Says whether a call may run. */
export function decide(policy: Policy, state: State, call: Call): Outcome {
  return decideAt(policy, state, call, undefined);
}

/** Takes in a call's result, and says what it means. It needs no earlier `decide`. */
export function record(policy: Policy, state: State, call: Call, result: Result): Recorded {
  return recordAt(policy, state, call, result, undefined);
}

/** Takes in a reply of the model, before its calls are decided: its cost, and whether it repeats itself. */
export function recordTurn(policy: Policy, state: State, turn: Turn = {}): Outcome {
  return recordTurnAt(policy, state, turn, undefined);
}

/** Says whether a claim of "done" is believable. */
export function checkStop(policy: Policy, state: State, payload: StopPayload): Outcome {
  const before = stateOf(state);
  return outcome(judge(Operation.checkStop, policy, stopLine(payload), before), before);
}

/** Applies a command from the host or from a person. */
export function control(policy: Policy, state: State, command: Command): Controlled {
  return controlAt(policy, state, command, undefined);
}

export function decideAt(policy: Policy, state: State, call: Call, nowMs: number | undefined): Outcome {
  const before = stateOf(state);
  return outcome(judge(Operation.decide, policy, callLines(call, nowMs), before), before);
}

export function recordAt(
  policy: Policy,
  state: State,
  call: Call,
  result: Result,
  nowMs: number | undefined,
): Recorded {
  const before = stateOf(state);
  const { text, output: given } = resultLines(result);
  const reply = judge(Operation.record, policy, `${callLines(call, nowMs)}\n${text}`, before);
  const { verdict, events } = reply;
  const isShadow = verdict.wouldBe !== undefined && typeof given === "string";
  const output = reply.output ?? (isShadow ? given : wellFormed(given as string));
  return {
    verdict,
    state: (reply.state ?? before) as Uint8Array,
    events,
    output,
    ...(reply.clipped && { clipped: true }),
    ...(reply.groups && { groups: reply.groups }),
  };
}

export function recordTurnAt(policy: Policy, state: State, turn: Turn, nowMs: number | undefined): Outcome {
  const before = stateOf(state);
  return outcome(judge(Operation.recordTurn, policy, turnLine(turn, nowMs), before), before);
}

export function controlAt(policy: Policy, state: State, command: Command, nowMs: number | undefined): Controlled {
  const before = stateOf(state);
  const reply = run<Reply>(Operation.control, textOf(policy), commandLines(command, nowMs), before);
  return {
    state: (reply.state ?? before) as Uint8Array,
    events: reply.events,
    ...(reply.groups && { groups: reply.groups }),
  };
}

function outcome({ verdict, state, events, groups }: Reply, before: Uint8Array | undefined): Outcome {
  const step: Outcome & InGroups = { verdict, state: (state ?? before) as Uint8Array, events };
  if (groups) step.groups = groups;
  return step;
}

/** Runs an operation that gives a verdict, and fails closed if the engine traps. */
function judge(operation: number, policy: Policy, text: string, state: Uint8Array | undefined): Reply {
  try {
    return run<Reply>(operation, textOf(policy), text, state);
  } catch (error) {
    if (!(error instanceof CurblineError) || error.code !== "engine_fault") throw error;
    // A call that has already run cannot be refused, and its output has not been redacted.
    const hasRun = operation === Operation.record;
    const isPast = hasRun || operation === Operation.recordTurn;
    const effect = isPast ? "halt" : "refuse";
    const advice = hasRun
      ? "The call ran, but its result could not be checked and is withheld."
      : `This could not be checked, so ${isPast ? "the run must stop." : "it was refused. Try again."}`;
    const verdict: Verdict = {
      effect,
      allow: false,
      decision: isPast ? "escalate" : "block",
      code: error.code,
      reason: error.message,
      advice,
      severity: "critical",
      allowedAction: isPast ? "human_gate" : "retry",
      trace: [{ gate: "engine", effect, reason: error.message }],
    };
    return { verdict, events: [], output: advice };
  }
}
