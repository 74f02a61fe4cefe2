// A recorded run in Curbline's own shapes, and the bookkeeping that every reader needs to make
// one: counting turns, and pairing each result with its call.

import type { Call, Command, Result } from "curbline";
import { defined, type Fields } from "./json.js";

export interface CallStep {
  call: Call;
  /** Absent when the log has none. */
  result?: Result;
}

export type Step = CallStep | { control: Command; said?: string } | { stop: Fields };

export interface Run {
  id: string | number;
  /** The name of the format that it was read from. */
  format: string;
  /** Where it starts in its file. */
  line: number;
  steps: Step[];
  /** The line of each step, when each is a record of its own. */
  stepLines?: number[];
}

/** A way in which agents write down what they did: a list of entries, some of which are calls. */
export interface Format {
  name: string;
  /** Whether this entry could come from no format that is tried later. */
  owns(entry: Fields): boolean;
  read(entries: Fields[], run: RunBuilder): void;
}

interface Origin {
  id?: string | undefined;
  nowMs?: number | undefined;
  agent?: string | undefined;
}

export class RunBuilder {
  readonly steps: Step[] = [];
  readonly #turns = new Map<string | undefined, { count: number; key: unknown }>();
  /** Calls that have no result yet, by id. Some harnesses use one id again and again. */
  readonly #waiting = new Map<string | undefined, CallStep[]>();
  #unanswered: CallStep[] = [];

  /** The model answers. An answer that is logged in pieces gives the same key for each. */
  turn(key?: unknown, agent?: string): void {
    const last = this.#turns.get(agent);
    if (key !== undefined && key === last?.key) return;
    this.#turns.set(agent, { count: (last?.count ?? 0) + 1, key });
    this.#unanswered = [];
  }

  call(tool: string | undefined, args: unknown, { id, nowMs, agent }: Origin = {}): CallStep {
    const turn = this.#turns.get(agent)?.count;
    const step = { call: defined<Call>({ tool: tool?.trim() || "(unnamed)", args, id, turn, nowMs, agent }) };
    this.steps.push(step);
    this.#unanswered.push(step);
    const waiting = this.#waiting.get(id);
    if (waiting && waiting[0]?.call.turn === turn) waiting.push(step);
    else this.#waiting.set(id, [step]);
    return step;
  }

  awaits(id: string | undefined): boolean {
    return id !== undefined && this.#waiting.get(id)?.some((step) => !step.result) === true;
  }

  /** Without an id, the result belongs to the turn's first call that has none. */
  result(id: string | undefined, result: Result, atMs?: number): void {
    const queue = id === undefined ? this.#unanswered : (this.#waiting.get(id) ?? []);
    let step = queue.shift();
    while (step?.result) step = queue.shift();
    if (step === undefined) return;
    const took = atMs === undefined || typeof step.call.nowMs !== "number" ? -1 : atMs - step.call.nowMs;
    step.result = took >= 0 ? { durationMs: took, ...result } : result;
  }

  /** The user spoke. */
  user(said: string, { nowMs, agent }: Origin = {}): void {
    if (said.trim() === "") return;
    this.steps.push({ control: defined<Command>({ type: "new_task", agent, nowMs }), said });
  }
}
