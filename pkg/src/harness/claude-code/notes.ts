// No hook event says which turn it belongs to, or whether a person was asked about its call, and
// calls that fail Claude Code's own validation show only in the batch. So hooks leave notes for one
// another. Parallel hooks only ever append, which needs no lock.

import type { Verdict } from "curbline";

/** Lines of text for each agent of a session. The main agent's name is "". */
export interface Notebook {
  read(agent: string): string[];
  append(agent: string, line: string): void;
  /** Replaces all of an agent's lines. */
  reset(agent: string, line: string): void;
}

/** What became of a call: a person was asked, it was let through or refused, or its result was recorded. */
export type Mark = "asked" | "decided" | "refused" | "recorded";

/** One agent's current turn. */
export class Notes {
  readonly #turn: number;
  /** The turn of each call, where turns are inferred. */
  readonly #turns = new Map<string, number>();
  readonly #marks: Map<string, string>;
  readonly #notebook: Notebook;
  readonly #agent: string;

  constructor(notebook: Notebook, agent: string) {
    this.#notebook = notebook;
    this.#agent = agent;
    const entries = notebook.read(agent).map((line): [string, string] => {
      const space = line.indexOf(" ");
      return [line.slice(0, space), line.slice(space + 1)];
    });
    this.#marks = new Map(entries);
    const turn = Number(this.#marks.get("turn"));
    if (Number.isSafeInteger(turn) && turn > 0) this.#turn = turn;
    else this.#turn = agent !== "" && notebook.read("")[0]?.startsWith("turn ") ? 1 : this.#infer(entries);
  }

  /**
   * A session that has had no prompt and no batch may have only the tool hooks set up, and would be
   * one endless turn. There a turn ends when no call is in flight.
   */
  #infer(entries: [string, string][]): number {
    const flying = new Set<string>();
    let turn = 1;
    for (const [key, mark] of entries) {
      if (!key.startsWith("#")) continue;
      if (!this.#turns.has(key)) this.#turns.set(key, turn);
      flying.add(key);
      if (mark === "refused" || mark === "recorded") flying.delete(key);
      if (flying.size === 0) turn++;
    }
    return turn;
  }

  turnOf(id: string): number {
    return (id ? this.#turns.get(keyOf(id)) : undefined) ?? this.#turn;
  }

  markOf(id: string): Mark | undefined {
    return this.#marks.get(keyOf(id)) as Mark | undefined;
  }

  mark(id: string, mark: Mark): void {
    this.#notebook.append(this.#agent, `${keyOf(id)} ${mark}`);
  }

  /** Keeps a warning for the call's result, which may bring a later one about the same thing. */
  warn(id: string, verdict: Verdict): void {
    this.#notebook.append(this.#agent, `!${keyOf(id)} ${JSON.stringify(verdict)}`);
  }

  warningOf(id: string): Verdict | undefined {
    const json = this.#marks.get(`!${keyOf(id)}`);
    return json === undefined ? undefined : JSON.parse(json);
  }

  endTurn(): void {
    this.#notebook.reset(this.#agent, `turn ${this.#turn + 1}`);
  }
}

function keyOf(id: string): string {
  return `#${String(id).replace(/\s/g, "_")}`;
}
