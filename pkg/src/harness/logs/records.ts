// From lines to JSON values, whether a file has one a line, is pretty-printed, or both.
// A bad record costs only itself: it is named by its line, and reading goes on at the next one.

import { Syntax } from "./syntax.js";
import { type Bytes, linesOf, type Unpack } from "./text.js";

/** Something wrong with a file. Without a line, it is about the whole file. */
export interface Fault {
  fault: string;
  line?: number;
}

export interface JsonRecord {
  value: unknown;
  line: number;
  /** For a list that spans lines, where each item starts. */
  itemLines?: readonly number[];
}

type Found = JsonRecord | Fault;

export const NOT_JSON = "not a JSON object or list";
const CUT_OFF = "the line is cut off in the middle of a JSON record";

function whole(text: string, line: number): JsonRecord | undefined {
  if (!/[}\]]$/.test(text.slice(-8).trimEnd())) return undefined;
  try {
    return { value: JSON.parse(text), line };
  } catch {
    return undefined;
  }
}

class Splitter {
  line = 0;
  #open: { syntax: Syntax; line: number; texts: string[] } | undefined;
  /** Inside what is left of a broken record that spans lines. */
  #skipping = false;

  *push(text: string): Generator<Found> {
    this.line++;
    // Files that were joined with `cat` have a byte order mark at each seam.
    let rest: string | undefined = text.replace(/^\ufeff/, "");
    if (this.#open === undefined) {
      if (this.#skipping && (!/^[{[]/.test(rest) || rest.endsWith(","))) return;
      this.#skipping = false;
      const record = whole(rest, this.line);
      if (record) return yield record;
    }
    while (rest !== undefined) rest = yield* this.#scan(rest);
  }

  *end(): Generator<Found> {
    const open = this.#open;
    if (open === undefined) return;
    if (yield* this.#salvage()) return;
    if (open.texts.slice(1).every((text) => text.trim() === "")) return yield { fault: CUT_OFF, line: open.line };
    yield { fault: `the file is cut off: the JSON that starts on line ${open.line} never ends`, line: this.line };
  }

  /** Returns what is left of the line. */
  *#scan(text: string): Generator<Found, string | undefined> {
    if (this.#open === undefined && text.trim() === "") return undefined;
    if (this.#open === undefined && !/^\s*[{[]/.test(text)) {
      yield { fault: NOT_JSON, line: this.line };
      return undefined;
    }
    this.#open ??= { syntax: new Syntax(), line: this.line, texts: [] };
    const { syntax, line, texts } = this.#open;
    const scan = syntax.scan(text, this.line);
    if (scan.kind === "open") {
      texts.push(text);
      return undefined;
    }
    if (scan.kind === "closed") {
      this.#open = undefined;
      yield { value: JSON.parse([...texts, text.slice(0, scan.end)].join("\n")), line, itemLines: syntax.itemLines };
      return text.slice(scan.end).replace(/^\ufeff/, "");
    }
    if (yield* this.#salvage(text)) return text;
    this.#open = undefined;
    this.#skipping = texts.length > 0;
    yield { fault: scan.cutOff ? CUT_OFF : `invalid JSON at column ${scan.column}: ${scan.message}`, line: this.line };
    return undefined;
  }

  /**
   * A line that was cut between two tokens looks like the start of a long value, and swallows the
   * records after it. If those start at the margin, the first line is to blame, and they are kept.
   */
  *#salvage(current = ""): Generator<Found, boolean> {
    const [first = "", ...later] = this.#open?.texts ?? [];
    const line = this.#open?.line ?? 0;
    const next = [...later, current].find((text) => text.trim() !== "");
    if (first.trim().length <= 1 || !next?.startsWith("{") || next.endsWith(",")) return false;
    this.#open = undefined;
    yield { fault: CUT_OFF, line };
    for (const [index, text] of later.entries()) {
      if (text.trim() !== "") yield whole(text, line + index + 1) ?? { fault: CUT_OFF, line: line + index + 1 };
    }
    return true;
  }
}

/** Every JSON value of a file, and every fault, in order. It does not throw. */
export async function* recordsOf(bytes: Bytes, unpack: Unpack): AsyncGenerator<Found> {
  const splitter = new Splitter();
  try {
    for await (const lines of linesOf(bytes, unpack)) for (const line of lines) yield* splitter.push(line);
    yield* splitter.end();
  } catch (error) {
    const fault = error instanceof Error ? error.message : String(error);
    yield splitter.line === 0 ? { fault } : { fault, line: splitter.line + 1 };
  }
}
