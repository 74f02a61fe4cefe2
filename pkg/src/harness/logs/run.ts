// A recorded run in Curbline's own shapes, and the bookkeeping that every reader needs to make
// one: counting turns, and pairing each result with its call.

import type { Call, Command, Result, Turn, Usage } from "curbline";
import { homeAround, type Place } from "../place.js";
import { defined, type Fields } from "./json.js";

export interface CallStep {
  call: Call;
  /** Absent when the log has none. */
  result?: Result;
}

export type Step = CallStep | { control: Command; said?: string } | { stop: Fields } | { turn: Turn };

export interface Run {
  id: string | number;
  /** The name of the format that it was read from. */
  format: string;
  /** Where it starts in its file. */
  line: number;
  steps: Step[];
  /** Its grade, which only `tune` may read. */
  success?: boolean;
  /** The line of each step, when each is a record of its own. */
  stepLines?: number[];
}

/** What surrounds the entries of a run that is one document. */
export interface Source {
  document: Fields;
  /** Reads another document that this one names, where files can be read. */
  open?: ((path: string) => unknown) | undefined;
}

/** A log names a part of its run that cannot be read. */
export class MissingPart extends Error {}

/** A way in which agents write down what they did: a list of entries, some of which are calls. */
export interface Format {
  name: string;
  /** Whether this entry could come from no format that is tried later. */
  owns(entry: Fields): boolean;
  read(entries: Fields[], run: RunBuilder, source?: Source): void;
  /** The paths of JSON files that the agent keeps beside its logs, and that are none. */
  companions?: RegExp;
}

interface Origin {
  id?: string | undefined;
  nowMs?: number | undefined;
  agent?: string | undefined;
}

/** What a log tells of one answer of the model, or of a piece of it. */
export interface Piece extends Omit<Origin, "id"> {
  /** An answer that is logged in pieces gives the same key for each. */
  key?: unknown;
  text?: string | undefined;
  model?: string | undefined;
  /** Of the whole answer so far. */
  usage?: Usage | undefined;
  /** Where in the log it stands. */
  entry?: Fields | undefined;
}

/** One answer of the model, with the calls that it made. */
export interface Answer {
  key: unknown;
  entry: Fields | undefined;
  turn: Turn;
  calls: CallStep[];
}

export class RunBuilder {
  readonly steps: Step[] = [];
  readonly answers: Answer[] = [];
  readonly #latest = new Map<string | undefined, Answer>();
  /** Calls that have no result yet, by id. Some harnesses use one id again and again. */
  readonly #waiting = new Map<string | undefined, CallStep[]>();
  #unanswered: CallStep[] = [];
  #place: Place = {};

  /** The model answers. */
  turn({ key, agent, nowMs, entry, model, ...piece }: Piece = {}): void {
    const last = this.#latest.get(agent);
    if (key === undefined || key !== last?.key) {
      const turn = defined<Turn>({ turn: (last?.turn.turn ?? 0) + 1, calls: 0, model, agent, nowMs });
      const answer = { key, entry, turn, calls: [] };
      this.#latest.set(agent, answer);
      this.answers.push(answer);
      this.steps.push({ turn });
      this.#unanswered = [];
    }
    this.more({ ...piece, agent });
  }

  /** More of the latest answer. */
  more({ text, usage, agent }: Piece): void {
    const turn = this.#latest.get(agent)?.turn;
    if (turn && text?.trim()) turn.text = turn.text ? `${turn.text}\n${text}` : text;
    if (turn && usage) turn.usage = usage;
  }

  /** The agent now works in this folder. The first one is taken for the project's root. */
  workIn(cwd: string | undefined): void {
    if (cwd === undefined || cwd === this.#place.cwd) return;
    this.#place = defined<Place>({ cwd, root: this.#place.root ?? cwd, home: this.#place.home ?? homeAround(cwd) });
  }

  call(
    tool: string | undefined,
    args: unknown,
    { id, nowMs, agent, traits }: Origin & { traits?: Call["traits"] } = {},
  ): CallStep {
    const answer = this.#latest.get(agent);
    const turn = answer?.turn.turn;
    const step = {
      call: defined<Call>({ tool: tool?.trim() || "(unnamed)", args, id, turn, nowMs, agent, traits, ...this.#place }),
    };
    this.steps.push(step);
    if (answer) answer.turn.calls = answer.calls.push(step);
    this.#unanswered.push(step);
    const waiting = this.#waiting.get(id);
    if (waiting && waiting[0]?.call.turn === turn) waiting.push(step);
    else this.#waiting.set(id, [step]);
    return step;
  }

  /** Takes back a call that turned out to be only a wrapper around others. */
  drop(step: CallStep): void {
    this.steps.splice(this.steps.lastIndexOf(step), 1);
    const answer = this.answers.findLast(({ calls }) => calls.includes(step));
    if (answer === undefined) return;
    answer.calls = answer.calls.filter((call) => call !== step);
    answer.turn.calls = answer.calls.length;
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
