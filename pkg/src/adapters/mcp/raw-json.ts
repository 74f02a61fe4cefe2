// What `JSON.parse` hides from a proxy: the digits of a big number, and a key that is given twice.
//
// Every function here but the first takes text that `JSON.parse` has already accepted.

/** A line as JSON, with `null` for the `NaN` and `Infinity` that Python writes. `undefined` if it is none. */
export function asStandardJson(line: string): { text: string; value: unknown } | undefined {
  return parsed(line) ?? parsed(withoutNonFinite(line));
}

function parsed(text: string): { text: string; value: unknown } | undefined {
  try {
    return { text, value: JSON.parse(text) };
  } catch {
    return undefined;
  }
}

function withoutNonFinite(line: string): string {
  let inString = false;
  return line.replace(/\\.|"|NaN|-?Infinity/g, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' ? token : "null";
  });
}

/** The index after the string that opens at `start`. */
function stringEnd(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); ; end = text.indexOf('"', end + 1)) {
    let slashes = 0;
    while (text[end - 1 - slashes] === "\\") slashes++;
    if (slashes % 2 === 0) return end + 1;
  }
}

/** Strings, numbers and punctuation, with their places. */
function* tokens(text: string): Generator<{ token: string; start: number; end: number }> {
  const pattern = /["{}[\],:]|-?\d[\d.eE+-]*/g;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    if (match[0] === '"') pattern.lastIndex = stringEnd(text, match.index);
    yield { token: text.slice(match.index, pattern.lastIndex), start: match.index, end: pattern.lastIndex };
  }
}

/** The text of each member of an object, or of each item of a list, whose keys are then "". */
export function rawEntries(text: string): [key: string, value: string][] {
  const entries: [string, string][] = [];
  let [depth, from, key] = [0, 0, ""];
  for (const { token, start, end } of tokens(text)) {
    if (depth === 1 && token === ":") [key, from] = [JSON.parse(text.slice(from, start)), end];
    if (depth === 1 && (token === "," || token === "}" || token === "]")) {
      const value = text.slice(from, start).trim();
      if (value) entries.push([key, value]);
      from = end;
    }
    if ((token === "{" || token === "[") && depth++ === 0) from = end;
    if (token === "}" || token === "]") depth--;
  }
  return entries;
}

/** The text of one member of an object. */
export function rawMember(text: string, name: string): string | undefined {
  return new Map(rawEntries(text)).get(name);
}

/** An object's text with some members set to other text, or removed by `undefined`. */
export function withMembers(text: string, changes: Record<string, string | undefined>): string {
  const members = new Map([...rawEntries(text), ...Object.entries(changes)]);
  const kept = [...members].filter(([, value]) => value !== undefined);
  return `{${kept.map(([key, value]) => `${JSON.stringify(key)}:${value}`).join(",")}}`;
}

/** The text for `after`, in which the members that are still those of `before` keep their digits. */
export function rewrite(text: string, before: Record<string, unknown>, after: Record<string, unknown>): string {
  const changed = Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key]);
  return withMembers(text, Object.fromEntries(changed.map((key) => [key, JSON.stringify(after[key])])));
}

/** A key that some object, at any depth, has twice. */
export function duplicateKey(text: string): string | undefined {
  const open: Set<string>[] = [];
  let previous = "";
  for (const { token } of tokens(text)) {
    if (token === "{") open.push(new Set());
    if (token === "}") open.pop();
    if (token === ":") {
      const key: string = JSON.parse(previous);
      if (open.at(-1)?.has(key)) return key;
      open.at(-1)?.add(key);
    }
    previous = token;
  }
  return undefined;
}

/** Parses with integers beyond 2^53 as text, so that two different ids never look like one. */
export function parseExactly(text: string): unknown {
  let [exact, from] = ["", 0];
  for (const { token, start, end } of tokens(text)) {
    if (!/^-?\d+$/.test(token) || Number.isSafeInteger(Number(token))) continue;
    exact += `${text.slice(from, start)}"${token}"`;
    from = end;
  }
  return JSON.parse(exact + text.slice(from));
}
