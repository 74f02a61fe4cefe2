// No hook event says which turn it belongs to, whether a person was asked about its call, or how much
// of the transcript has been read. So hooks leave notes for one another, each a key and a value.
// They only ever append, which needs no lock, and only the latest notes are read.

import type { Usage, Verdict } from "curbline";

/** Lines of text for each agent of a session. The main agent's name is "". */
export interface Notebook {
  /** The latest lines: enough for any one turn. */
  read(agent: string): string[];
  append(agent: string, line: string): void;
}

const LINES_KEPT = 2048;

export function memoryNotebook(pages: Map<string, string[]> = new Map(), session = ""): Notebook {
  const read = (agent: string) => pages.get(`${session} ${agent}`) ?? [];
  return {
    read,
    append: (agent, line) => void pages.set(`${session} ${agent}`, [...read(agent).slice(-LINES_KEPT), line]),
  };
}

/** What became of a call: a person was asked, it was let through or refused, or its result was recorded. */
export type Mark = "asked" | "decided" | "refused" | "recorded";

export interface CallNote {
  mark: Mark;
  turn: number;
  atMs: number;
  /** A warning for the call's result, which may bring a later one about the same thing. */
  warning?: Verdict | undefined;
  /** Why the run must end, when this call was halted. */
  halt?: string | undefined;
  /** More advice that waits for the result. */
  advice?: string | undefined;
}

/** How far the transcript has been read. */
export interface Cursor {
  /** Where the latest answer starts, which may not have been logged in full. */
  offset: number;
  key?: string;
  turn?: number;
  /** What has been counted of that answer. */
  usage?: Usage | undefined;
  /** An answer from before this time is history that the agent has logged again. */
  notBeforeMs?: number | undefined;
  /** The session that this one was forked from. */
  parent?: string | undefined;
}

interface Values {
  /** Nothing more belongs to the turns before this one. */
  turn: number;
  cursor: Cursor;
  /** The agent says when a turn's calls have all ended. */
  batches: true;
  /** The latest stop was a pause, and was not judged. */
  paused: boolean;
  /** The transcript was waited for in vain. */
  unlogged: true;
  /** This agent has used a tool that can change files. */
  changed: true;
}

/** Calls that start together are one turn. One that seems in flight for longer may have ended unheard. */
const TOGETHER_MS = 10_000;

/** Fewer than any notebook keeps. */
const CURSOR_LINES = 64;

export const isInFlight = (note: CallNote | undefined) => note?.mark === "asked" || note?.mark === "decided";

export class Notes {
  readonly #notebook: Notebook;
  readonly #agent: string;
  readonly #values: Partial<Values> = {};
  readonly #calls = new Map<string, CallNote>();

  constructor(notebook: Notebook, agent: string) {
    this.#notebook = notebook;
    this.#agent = agent;
    const lines = notebook.read(agent);
    for (const line of lines) this.#take(line);
    // One answer may have any number of calls, and without its cursor the transcript would be counted again.
    const { cursor } = this.#values;
    if (cursor && !lines.slice(-CURSOR_LINES).some((line) => line.startsWith("cursor "))) this.set("cursor", cursor);
  }

  /** A line that does not parse is cut off, or was left by an earlier release. */
  #take(line: string): void {
    const space = line.indexOf(" ");
    const key = line.slice(0, space);
    try {
      if (key.startsWith("#")) this.#calls.set(key, JSON.parse(line.slice(space + 1)));
      else Object.assign(this.#values, { [key]: JSON.parse(line.slice(space + 1)) });
    } catch {}
  }

  #append(key: string, value: unknown): void {
    const line = `${key} ${JSON.stringify(value)}`;
    this.#notebook.append(this.#agent, line);
    this.#take(line);
  }

  get<Key extends keyof Values>(key: Key): Values[Key] | undefined {
    return this.#values[key];
  }

  set<Key extends keyof Values>(key: Key, value: Values[Key]): void {
    this.#append(key, value);
  }

  call(id: string): CallNote | undefined {
    return this.#calls.get(keyOf(id));
  }

  mark(id: string, note: Omit<CallNote, "atMs">): void {
    this.#append(keyOf(id), { atMs: this.call(id)?.atMs ?? Date.now(), ...note });
  }

  /**
   * Marks the first call `<stem>.<n>` whose note `fits`, and gives its id. Hooks that run at once each
   * get their own, since the notebook shows whose claim came first.
   */
  claim(stem: string, purpose: string, fits: (note: CallNote | undefined) => boolean): string | undefined {
    const token = Math.random();
    for (let n = 0; ; n++) {
      const id = `${stem}.${n}`;
      if (!fits(this.call(id))) {
        if (this.call(id) === undefined) return undefined;
        continue;
      }
      const key = `${purpose}:${id} `;
      this.#notebook.append(this.#agent, key + token);
      if (this.#notebook.read(this.#agent).find((line) => line.startsWith(key)) === key + token) return id;
    }
  }

  /** The highest number that a turn has been given. */
  get latestTurn(): number {
    const turns = [...this.#calls.values()].map(({ turn }) => turn);
    return Math.max(1, this.#values.turn ?? 1, this.#values.cursor?.turn ?? 1, ...turns);
  }

  callsOf(turn: number): CallNote[] {
    return [...this.#calls.values()].filter((note) => note.turn === turn);
  }

  /** The turns with a call in flight, the latest first. */
  turnsInFlight(): number[] {
    return [...new Set([...this.#calls.values()].filter(isInFlight).map(({ turn }) => turn))].reverse();
  }

  /** The turn of a call that the transcript does not show. */
  inferTurn(): number {
    const turn = this.latestTurn;
    const calls = this.callsOf(turn);
    const running = calls.some((note) => isInFlight(note) && Date.now() - note.atMs < TOGETHER_MS);
    return calls.length === 0 || running || this.#values.batches ? turn : turn + 1;
  }

  endTurn(): void {
    this.set("turn", this.latestTurn + 1);
  }
}

function keyOf(id: string): string {
  return `#${id.replace(/\s/g, "_")}`;
}
