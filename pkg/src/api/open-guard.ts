// A guard whose state lives in a store, so that a run outlasts a process and several can share it.

import type {
  Call,
  Command,
  Inspection,
  InspectionTool,
  PolicySource,
  Result,
  Turn,
  Verdict,
} from "../../generated/types.js";
import { CurblineError, checkOptions, wrongType } from "../wasm/error.js";
import { CONTENTION, CONTENTION_REASON, unstoredDecision, unstoredResult } from "./contention.js";
import { askGroup } from "./group-blobs.js";
import type { Guard, GuardOptions } from "./guard.js";
import { type Masked, type MaskOptions, mask } from "./mask.js";
import { forRun, loadPolicy, type Membership, type Policy } from "./policy.js";
import { type InspectionOptions, inspect, inspectionTools, runInspectionTool } from "./queries.js";
import type { Controlled, Outcome, Recorded, StopPayload } from "./steps.js";
import { checkStop, controlAt, decideAt, recordAt, recordTurnAt } from "./steps.js";
import { GROUP_PREFIX, type Store } from "./store.js";
import { StoredRun } from "./stored-run.js";
import { type Update, update } from "./update.js";
import { type Wrap, wrap } from "./wrap.js";

/** The options of `openGuard`. `onEvents` receives events once they are stored. */
export interface OpenGuardOptions extends Omit<GuardOptions, "state" | "runId"> {
  /** Holds the state and the events. */
  store: Store;
  /** Any text that is not empty. Guards with the same store and id share a run. */
  runId: string;
  /** The groups that the run is in, as an id for each name: `{ tenant: "acme" }`. They are in the same store. */
  groups?: Readonly<Record<string, string>> | undefined;
  /** How long to wait for each answer of the store. Absent: 5,000. */
  timeoutMs?: number | undefined;
}

/** One run's guard, on a store. Its operations take effect in the order in which they were called. */
export interface AsyncGuard {
  /** The run's id. */
  readonly runId: string;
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

/**
 * The asynchronous twin of `createGuard`.
 *
 * @throws {CurblineError} `store_unavailable` or `store_damaged`, here and from every operation;
 * `group_missing` when the policy names a group that `groups` lacks.
 */
export async function openGuard(options: OpenGuardOptions): Promise<AsyncGuard> {
  checkOptions(options, "options", ["policy", "store", "runId", "groups", "onEvents", "now", "timeoutMs"]);
  const { store, runId, timeoutMs, onEvents, now = () => Date.now() } = options;
  if (typeof now !== "function") throw wrongType("options.now", "a function", now);
  if (onEvents && typeof onEvents !== "function") throw wrongType("options.onEvents", "a function", onEvents);
  const run = new StoredRun(store, runId, timeoutMs);
  if (runId.startsWith(GROUP_PREFIX)) {
    const message = `ids that start with \`${GROUP_PREFIX}\` are those of groups`;
    throw new CurblineError({ code: "invalid_value", message, path: "options.runId" });
  }
  const groups = groupsOf(options.groups);
  let policy = checked(options.policy);
  await run.load();

  let queue: Promise<unknown> = Promise.resolve();
  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = queue.then(work);
    queue = done.catch(() => {});
    return done;
  }

  function checked(source: OpenGuardOptions["policy"]): Policy {
    const loaded = loadPolicy(source);
    // Any operation checks that the run is in every group that the policy names.
    if (groups.length > 0 || loaded.groups.length > 0)
      inspect(forRun(loaded, { runId, groups, answers: [] }), undefined);
    return loaded;
  }

  async function change<Step extends Controlled>(
    compute: (policy: Policy, state: Uint8Array | undefined, nowMs: number | undefined) => Step,
    fallback: Omit<Update<Step>, "compute">,
  ): Promise<Omit<Step, "state">> {
    const nowMs = now();
    return inTurn(async () => {
      const step = await update<Step>(run, ({ key, body }) => askGroup(store, key, body, timeoutMs), {
        ...fallback,
        compute: (state, answers) => compute(forRun(policy, { runId, groups, answers }), state, nowMs),
      });
      const { events } = step as Pick<Controlled, "events">;
      if (events.length > 0) onEvents?.(events);
      return step;
    });
  }

  const decision = {
    unstored: (step: Omit<Outcome, "state">) => ({ ...step, verdict: unstoredDecision(step.verdict) }),
  };
  const report = {
    unstored: <Step extends { verdict: Verdict }>(step: Step) => ({ ...step, verdict: unstoredResult(step.verdict) }),
    isPast: true,
  };

  const guard: AsyncGuard = {
    runId,
    get policy() {
      return policy;
    },
    get state() {
      return run.state;
    },
    decide: (call) => change((policy, state, nowMs) => decideAt(policy, state, call, nowMs), decision),
    record: (call, result) => change((policy, state, nowMs) => recordAt(policy, state, call, result, nowMs), report),
    recordTurn: (turn = {}) => change((policy, state, nowMs) => recordTurnAt(policy, state, turn, nowMs), report),
    checkStop: (payload) => change((policy, state) => checkStop(policy, state, payload), decision),
    control: (command) =>
      change((policy, state, nowMs) => controlAt(policy, state, command, nowMs), {
        unstored() {
          throw new CurblineError({ code: CONTENTION, message: CONTENTION_REASON, help: "send the command again" });
        },
      }),
    inspect: () => inTurn(async () => inspect(policy, await run.load())),
    setPolicy: (source) =>
      inTurn(async () => {
        policy = checked(source);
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

function groupsOf(given: unknown = {}): Membership["groups"] {
  // A `Map` would pass for an object with no groups.
  if (Object.prototype.toString.call(given) !== "[object Object]") {
    throw wrongType("options.groups", "a plain object", given, 'give an id for each name: `{ tenant: "acme" }`');
  }
  return Object.entries(given as object).map(([name, id]) => {
    if (typeof id !== "string") throw wrongType(`options.groups.${name}`, "the group's id, as text", id);
    return { name, id };
  });
}
