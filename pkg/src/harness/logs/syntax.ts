// Finds where a JSON value that spans lines ends, or the line on which it goes wrong.
// `JSON.parse` can do neither: it needs the whole value, and not every engine names a place.
// No token of JSON spans lines, so the only thing carried from one to the next is the nesting.

type Expected = "value" | "valueOrEnd" | "key" | "keyOrEnd" | "colon" | "comma";

export type Scan =
  | { kind: "open" }
  | { kind: "closed"; end: number }
  | { kind: "wrong"; column: number; message: string; cutOff: boolean };

const SCALAR = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;

const HINTS: Record<string, string> = {
  "'": "text needs double quotes",
  "“": "text needs straight double quotes",
  "/": "a log cannot hold comments",
  "]": "is there a comma too many?",
  "}": "is there a comma too many?",
};

function matchEnd(pattern: RegExp, text: string, at: number): number | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

function wrong(at: number, message: string, cutOff = false): Scan {
  return { kind: "wrong", column: at + 1, message, cutOff };
}

function stringEnd(text: string, start: number): number | Scan {
  for (let at = start + 1; at < text.length; ) {
    const unit = text.charCodeAt(at);
    if (unit === 0x22) return at + 1;
    if (unit < 0x20) return wrong(at, "a control character in a string must be escaped");
    const next = unit === 0x5c ? matchEnd(ESCAPE, text, at) : at + 1;
    if (next === undefined && /^\\(u[0-9a-fA-F]*)?$/.test(text.slice(at, at + 7))) break;
    if (next === undefined) return wrong(at, "a backslash in a string must be doubled");
    at = next;
  }
  return wrong(text.length, "a string is not closed", true);
}

/** Follows one value. */
export class Syntax {
  /** For a value that is a list, the line on which each item starts. */
  readonly itemLines: number[] = [];
  readonly #closers: string[] = [];
  #expected: Expected = "value";

  scan(text: string, line: number): Scan {
    for (let at = 0; at < text.length; ) {
      if (text[at] === " " || text[at] === "\t") {
        at++;
        continue;
      }
      const end = this.#token(text, at, line);
      if (typeof end !== "number") return end;
      if (this.#closers.length === 0) return { kind: "closed", end };
      at = end;
    }
    return { kind: "open" };
  }

  #token(text: string, at: number, line: number): number | Scan {
    const char = text.charAt(at);
    const closer = this.#closers.at(-1);
    const expected = this.#expected;
    const then = (next: Expected, end: number | Scan = at + 1) => {
      this.#expected = next;
      return end;
    };
    const unexpected = (wanted: string, hint = HINTS[char]) =>
      wrong(at, `expected ${wanted} but found \`${char}\`${hint ? ` (${hint})` : ""}`);

    if (char === closer && (expected === "comma" || expected.endsWith("OrEnd"))) {
      this.#closers.pop();
      return then("comma");
    }
    if (expected === "colon") return char === ":" ? then("value") : unexpected("`:`", "");
    if (expected === "comma") {
      return char === "," ? then(closer === "}" ? "key" : "value") : unexpected(`\`,\` or \`${closer}\``, "");
    }
    if (expected.startsWith("key")) return char === '"' ? then("colon", stringEnd(text, at)) : unexpected("a key");

    if (closer === "]" && this.#closers.length === 1) this.itemLines.push(line);
    if (char === "{" || char === "[") {
      this.#closers.push(char === "{" ? "}" : "]");
      return then(char === "{" ? "keyOrEnd" : "valueOrEnd");
    }
    if (char === '"') return then("comma", stringEnd(text, at));
    const end = matchEnd(SCALAR, text, at);
    if (end !== undefined) return then("comma", end);
    const rest = text.slice(at, at + 9);
    if (["true", "false", "null", "-"].some((word) => word.startsWith(rest))) return wrong(at, "it ends early", true);
    return /^-?(NaN|Infinity)/.test(rest) ? wrong(at, "JSON has no `NaN` or `Infinity`") : unexpected("a value");
  }
}
