// What every store needs: safe keys, checked ranges, and one way to say that a run is damaged.

import { CurblineError, type Event, type EventRange } from "curbline";

export function damaged(runId: string, what: string): CurblineError {
  return new CurblineError({
    code: "store_damaged",
    message: `the stored run ${JSON.stringify(runId)} is damaged: ${what}`,
    help: "restore its state and events together, or use a new run id",
  });
}

export function invalid(path: string, expected: string): CurblineError {
  return new CurblineError({ code: "invalid_value", message: `expected ${expected}`, path });
}

/** The range as positions from 0, with `end` exclusive. */
export function positions({ after = 0, limit }: EventRange = {}): { start: number; end: number } {
  for (const [name, value] of Object.entries({ after, limit: limit ?? 0 })) {
    if (!Number.isSafeInteger(value) || value < 0) throw invalid(name, "a whole number, 0 or more");
  }
  return { start: after, end: Math.min(after + (limit ?? Infinity), Number.MAX_SAFE_INTEGER) };
}

export function parseEvent(runId: string, text: unknown, position: number): Event {
  try {
    return JSON.parse(String(text));
  } catch {
    throw damaged(runId, `event ${position + 1} is not JSON`);
  }
}

/** A distinct key for each id, free of separators. `encodeURIComponent` throws on a lone surrogate. */
export function keyOf(runId: string): string {
  return runId.replace(/[^\w.-]/g, (unit) => `%${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The inverse of `keyOf`. */
export function idOf(key: string): string {
  return key.replace(/%([0-9a-f]{4})/g, (_, unit) => String.fromCharCode(Number.parseInt(unit, 16)));
}
