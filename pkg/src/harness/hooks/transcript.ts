// An agent's hooks leave much out: what the model said and spent, which calls were one turn, and
// calls that the agent turned down itself. Its log has all that, so a hook reads the new end of it,
// with the reader that `replay` uses.

import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { type Fields, isFields } from "../logs/json.js";
import { type Answer, RunBuilder } from "../logs/run.js";
import type { Protocol } from "./protocol.js";

/** The most that one hook reads. More than this is new only when a long session is first guarded. */
const MAX_BYTES = 16 << 20;
const POLL_MS = 20;
const [NEWLINE, BRACE] = [0x0a, 0x7b];

/** The bytes of a file from `offset` on, but at most its last `limit`. A file that is not there yet has none. */
export function tailOf(path: string, offset: number, limit: number): { start: number; bytes: Buffer } {
  let file: number;
  try {
    file = openSync(path, "r");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return { start: offset, bytes: Buffer.alloc(0) };
    throw error;
  }
  try {
    const { size } = fstatSync(file);
    // A file that has shrunk was written anew.
    const start = Math.max(offset > size ? 0 : offset, size - limit);
    const bytes = Buffer.allocUnsafe(size - start);
    return { start, bytes: bytes.subarray(0, readSync(file, bytes, 0, bytes.length, start)) };
  } finally {
    closeSync(file);
  }
}

export interface LoggedAnswer extends Answer {
  key: string;
  offset: number;
}

export class Transcript {
  entries: Fields[] = [];
  answers: LoggedAnswer[] = [];
  /** The session whose history this one starts with. */
  parent: string | undefined;
  /** Where the last whole line ends. */
  end = 0;
  readonly #protocol: Protocol;
  readonly #session: string;
  readonly #path: string | undefined;
  readonly #offset: number;

  constructor(protocol: Protocol, session: string, path: string | undefined, offset: number) {
    this.#protocol = protocol;
    this.#session = session;
    this.#path = path;
    this.#offset = offset;
    this.#read();
  }

  /** Agents write their logs a moment late. */
  async waitFor(isThere: () => boolean, patienceMs: number): Promise<void> {
    for (let waited = 0; this.#path !== undefined && waited < patienceMs && !isThere(); waited += POLL_MS) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      this.#read();
    }
  }

  #read(): void {
    if (this.#path === undefined) return;
    const { start, bytes } = readable(this.#path, this.#offset);
    const offsets = new Map<Fields | undefined, number>();
    this.entries = [];
    let from = 0;
    for (let to = bytes.indexOf(NEWLINE); to >= 0; from = to + 1, to = bytes.indexOf(NEWLINE, from)) {
      const entry = bytes[from] === BRACE ? parsed(bytes.toString("utf8", from, to)) : undefined;
      if (entry === undefined) continue;
      const origin = this.#protocol.originOf?.(entry) ?? this.#session;
      offsets.set(entry, start + from);
      if (origin === this.#session) this.entries.push(entry);
      else this.parent ??= origin;
    }
    this.end = start + from;
    const run = new RunBuilder();
    this.#protocol.log.read(this.entries, run);
    this.answers = run.answers.map((answer) => {
      const offset = offsets.get(answer.entry) ?? start;
      return { ...answer, offset, key: String(answer.key ?? `${this.#session}@${offset}`) };
    });
  }
}

/** A log that cannot be read is as good as none: the calls are still judged, and a budget says that it has no figures. */
function readable(path: string, offset: number): ReturnType<typeof tailOf> {
  try {
    return tailOf(path, offset, MAX_BYTES);
  } catch {
    return { start: offset, bytes: Buffer.alloc(0) };
  }
}

function parsed(line: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
