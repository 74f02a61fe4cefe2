// Reads the hot replies. `src/bindings/js/tape.rs` describes their encoding.

/** A new instance fills each slot again before it uses it, so nothing here goes stale. */
const slots: string[] = new Array(1024).fill("");
let tape = "";
let at = 0;

export function readTape(text: string): unknown {
  tape = text;
  at = 0;
  return value();
}

function value(): unknown {
  switch (tape.charCodeAt(at++)) {
    case 0x40: // @
      return slots[slot()];
    case 0x3d: {
      // =
      const index = slot();
      slots[index] = upToNul();
      return slots[index];
    }
    case 0x7b: // {
      return object();
    case 0x5b: {
      // [
      const items = [];
      while (hasMore()) items.push(value());
      return items;
    }
    case 0x23: // #
      return Number(upToNul());
    case 0x74: // t
      return true;
    case 0x66: // f
      return false;
    case 0x6e: // n
      return null;
    default:
      return JSON.parse(upToNul());
  }
}

function object(): object {
  const fields: Record<string, unknown> = {};
  while (hasMore()) {
    const key = value() as string;
    // Evidence may have any key, and assigning to this one would set the prototype.
    if (key === "__proto__")
      Object.defineProperty(fields, key, { writable: true, enumerable: true, configurable: true });
    fields[key] = value();
  }
  return fields;
}

function hasMore(): boolean {
  if (tape.charCodeAt(at) !== 0x2e) return true;
  at++;
  return false;
}

function slot(): number {
  return (tape.charCodeAt(at++) << 7) | tape.charCodeAt(at++);
}

function upToNul(): string {
  const start = at;
  at = tape.indexOf("\0", start) + 1;
  return tape.slice(start, at - 1);
}
