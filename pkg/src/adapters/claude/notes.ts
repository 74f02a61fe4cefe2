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
export type Mark = "asked" | "decided" | "recorded";

/** One agent's current turn. */
export class Notes {
  readonly turn: number;
  readonly #marks = new Map<string, string>();
  readonly #notebook: Notebook;
  readonly #agent: string;

  constructor(notebook: Notebook, agent: string) {
    this.#notebook = notebook;
    this.#agent = agent;
    for (const line of notebook.read(agent)) {
      const space = line.indexOf(" ");
      this.#marks.set(line.slice(0, space), line.slice(space + 1));
    }
    const turn = Number(this.#marks.get("turn"));
    this.turn = Number.isSafeInteger(turn) && turn > 0 ? turn : 1;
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
    this.#notebook.reset(this.#agent, `turn ${this.turn + 1}`);
  }
}

function keyOf(id: string): string {
  return `#${String(id).replace(/\s/g, "_")}`;
}
