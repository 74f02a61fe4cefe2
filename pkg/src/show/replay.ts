// Runs a policy over a recorded run. The engine sees the steps and nothing else of the run, and no
// clock but the log's own, so a replay gives the same answer every time.

import {
  CurblineError,
  checkStop,
  control,
  decide,
  type Event,
  inspect,
  type Policy,
  record,
  recordTurn,
  type Verdict,
} from "curbline";
import type { Step } from "../harness/logs/index.js";

export interface Judged {
  step: Step;
  /** Its place among the run's steps, from 0. */
  index: number;
  /** The calls that came before this step. */
  ran: number;
  /** From `decide`, from `checkStop` for a claim of "done", or from `recordTurn`. */
  before?: Verdict;
  /** From `record`. */
  after?: Verdict;
  /** The result as the model would have read it. */
  output?: string;
  /** Why the engine did not take the step. */
  error?: CurblineError;
  events: Event[];
  /** The state after the step. */
  state: Uint8Array | undefined;
}

export interface ReplayOptions {
  /** Act as a host would, and drop the result of a call that was stopped. A log's calls all did run. */
  live?: boolean;
}

function apply(policy: Policy, judged: Judged, live: boolean): void {
  const { step } = judged;
  const keep = <T extends { state: Uint8Array | undefined; events: Event[] }>(outcome: T): T => {
    judged.state = outcome.state;
    judged.events.push(...outcome.events);
    return outcome;
  };
  if ("control" in step) {
    keep(control(policy, judged.state, step.control));
  } else if ("stop" in step) {
    judged.before = keep(checkStop(policy, judged.state, step.stop)).verdict;
  } else if ("turn" in step) {
    judged.before = keep(recordTurn(policy, judged.state, step.turn)).verdict;
  } else {
    judged.before = keep(decide(policy, judged.state, step.call)).verdict;
    if (step.result === undefined || (live && !judged.before.allow)) return;
    const { verdict, output } = keep(record(policy, judged.state, step.call, step.result));
    judged.after = verdict;
    judged.output = output;
  }
}

/**
 * The steps, with the run's last message as a claim of "done". A run that ends with no message gets
 * one only where the policy names checks, since nothing else could be judged.
 */
export function withEnding(policy: Policy, steps: readonly Step[]): readonly Step[] {
  const last = steps.findLastIndex((step) => !("control" in step));
  const step = steps[last];
  if (step === undefined || "stop" in step) return steps;
  const text = "turn" in step ? step.turn.text : undefined;
  if (!text && inspect(policy, undefined).checks.length === 0) return steps;
  return steps.toSpliced(last + 1, 0, { stop: text ? { last_assistant_message: text } : {} });
}

/** Judges each step in turn. It goes on past a stop, since the log does. */
export function* replay(
  policy: Policy,
  steps: Iterable<Step>,
  { live = false }: ReplayOptions = {},
): Generator<Judged> {
  let state: Uint8Array | undefined;
  let ran = 0;
  if (policy.groups.length > 0) policy = policy.alone();
  let index = 0;
  for (const step of steps) {
    const judged: Judged = { step, index: index++, ran, events: [], state };
    try {
      apply(policy, judged, live);
    } catch (error) {
      if (!(error instanceof CurblineError)) throw error;
      judged.error = error;
    }
    state = judged.state;
    if ("call" in step) ran++;
    yield judged;
  }
}

/** Errors that depend on the policy: under another one, a recorded approval may answer nothing. */
const DECLINED = ["nothing_to_approve", "human_gate_required", "circuit_not_open"];

/** Whether the step is at fault, rather than a command that has no place under this policy. */
export function isMalformed({ error }: Judged): boolean {
  return error !== undefined && !DECLINED.includes(error.code);
}
