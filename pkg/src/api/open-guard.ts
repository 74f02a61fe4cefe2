// A guard whose state lives in a store, so that a run outlasts a process and several can share it.
//
// Each operation loads the state, runs the engine and commits if nobody wrote in between. The
// engine is pure, so losing that race costs only the computation.

import type { Call, Command, Inspection, InspectionTool, PolicySource, Result, Turn } from "../../generated/types.js";
import { sameBytes } from "../wasm/bytes.js";
import { CurblineError, checkOptions, wrongType } from "../wasm/error.js";
import { CONTENTION, CONTENTION_REASON, unstoredDecision, unstoredResult } from "./contention.js";
import type { Guard, GuardOptions } from "./guard.js";
import { type Masked, type MaskOptions, mask } from "./mask.js";
import { loadPolicy, type Policy } from "./policy.js";
import { type InspectionOptions, inspect, inspectionTools, runInspectionTool } from "./queries.js";
import type { Controlled, Outcome, Recorded, StopPayload } from "./steps.js";
import { checkStop, controlAt, decideAt, recordAt, recordTurnAt } from "./steps.js";
import type { Store } from "./store.js";
import { StoredRun } from "./stored-run.js";
import { type Wrap, wrap } from "./wrap.js";

/** The options of `openGuard`. `onEvents` receives events once they are stored. */
export interface OpenGuardOptions extends Omit<GuardOptions, "state"> {
  /** Holds the state and the events. */
  store: Store;
  /** Any text that is not empty. Guards with the same store and id share a run. */
  runId: string;
  /** How long to wait for each answer of the store. Absent: 5,000. */
  timeoutMs?: number | undefined;
}

/** One run's guard, on a store. Its operations take effect in the order in which they were called. */
export interface AsyncGuard {
  /** The blob as this guard last saw it. */
  readonly state: Uint8Array | undefined;
  /** The policy in force. */
  readonly policy: Policy;
  /** Says whether a call may run. */
  decide(call: Call): Promise<Omit<Outcome, "state">>;
  /** Takes in a call's result, and says what it means. */
  record(call: Call, result: Result): Promise<Omit<Recorded, "state">>;
  /** Takes in a reply of the model, before its calls are decided. */
  recordTurn(turn?: Turn): Promise<Omit<Outcome, "state">>;
  /** Says whether a claim of "done" is believable. */
  checkStop(payload: StopPayload): Promise<Omit<Outcome, "state">>;
  /** Applies a command from the host or from a person. */
  control(command: Command): Promise<Omit<Controlled, "state">>;
  /** Lays the stored state open. */
  inspect(): Promise<Inspection>;
  /** Masks the secrets in any value and shortens it, as the policy says, and keeps its shape. It changes no state. */
  mask(value: unknown, options?: MaskOptions): Masked;
  /** Goes on under another policy, with the same state. */
  setPolicy(policy: Policy | PolicySource | string): Promise<void>;
  /** Guards a function as the tool `name`. */
  wrap: Wrap;
  /** Tools with which the model can look at its own run. Each handler gives JSON text. */
  inspectionTools(options?: InspectionOptions): (InspectionTool & { handler(args?: unknown): Promise<string> })[];
}

/** What adapters take. */
export type AnyGuard = Guard | AsyncGuard;

const COMMITS = 16;
const LONGEST_WAIT_MS = 250;

/**
 * The asynchronous twin of `createGuard`.
 *
 * @throws {CurblineError} `store_unavailable` or `store_damaged`, here and from every operation.
 */
export async function openGuard(options: OpenGuardOptions): Promise<AsyncGuard> {
  checkOptions(options, "options", ["policy", "store", "runId", "onEvents", "now", "timeoutMs"]);
  const { onEvents, now = () => Date.now() } = options;
  if (typeof now !== "function") throw wrongType("options.now", "a function", now);
  if (onEvents && typeof onEvents !== "function") throw wrongType("options.onEvents", "a function", onEvents);
  let policy = loadPolicy(options.policy);
  const run = new StoredRun(options.store, options.runId, options.timeoutMs);
  await run.load();

  let queue: Promise<unknown> = Promise.resolve();
  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = queue.then(work);
    queue = done.catch(() => {});
    return done;
  }

  /** `unstored` makes the answer when every race was lost, from a step on the latest state. */
  async function update<Step extends Controlled>(
    compute: (state: Uint8Array | undefined, nowMs: number | undefined) => Step,
    unstored: (step: Omit<Step, "state">) => Omit<Step, "state">,
  ): Promise<Omit<Step, "state">> {
    const nowMs = now();
    return inTurn(async () => {
      for (let lost = 0; ; lost++) {
        const before = await run.load();
        const { state, ...step } = compute(before, nowMs);
        const unchanged = sameBytes(before, state);
        if (!unchanged && lost === COMMITS) return unstored({ ...step, events: [] });
        if (unchanged || (await run.commit(before, state, step.events))) {
          if (step.events.length > 0) onEvents?.(step.events);
          return step;
        }
        // Rivals that waited alike would collide again.
        const waitMs = Math.random() * Math.min(2 << lost, LONGEST_WAIT_MS);
        await new Promise((resolve) => setTimeout(resolve, waitMs));
      }
    });
  }

  const refused = (step: Omit<Outcome, "state">) => ({ ...step, verdict: unstoredDecision(step.verdict) });

  const guard: AsyncGuard = {
    get policy() {
      return policy;
    },
    get state() {
      return run.state;
    },
    decide: (call) => update((state, nowMs) => decideAt(policy, state, call, nowMs), refused),
    record: (call, result) =>
      update(
        (state, nowMs) => recordAt(policy, state, call, result, nowMs),
        (step) => ({ ...step, verdict: unstoredResult(step.verdict) }),
      ),
    recordTurn: (turn = {}) =>
      update(
        (state, nowMs) => recordTurnAt(policy, state, turn, nowMs),
        (step) => ({ ...step, verdict: unstoredResult(step.verdict) }),
      ),
    checkStop: (payload) => update((state) => checkStop(policy, state, payload), refused),
    control: (command) =>
      update(
        (state, nowMs) => controlAt(policy, state, command, nowMs),
        () => {
          throw new CurblineError({ code: CONTENTION, message: CONTENTION_REASON, help: "send the command again" });
        },
      ),
    inspect: () => inTurn(async () => inspect(policy, await run.load())),
    setPolicy: (source) =>
      inTurn(async () => {
        policy = loadPolicy(source);
      }),
    mask: (value, given) => mask(policy, value, given),
    wrap: (name, fn, given) => wrap(guard, name, fn, given),
    inspectionTools: (given) =>
      inspectionTools(given).map((tool) => ({
        ...tool,
        handler: (args) => inTurn(async () => runInspectionTool(policy, await run.load(), tool.name, args)),
      })),
  };
  return guard;
}
