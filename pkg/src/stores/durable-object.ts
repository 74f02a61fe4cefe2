// Runs in the storage of a Cloudflare Durable Object, of either backend.
//
// A value holds 128 KiB, which fits any state but not a log, so each event has a key of its own.

import type { ManagedStore } from "curbline";
import { sameBytes } from "../wasm/bytes.js";
import { damaged, idOf, invalid, keyOf, parseEvent, positions } from "./common.js";

interface Entries {
  get(key: string): Promise<unknown>;
  put(key: string, value: unknown): Promise<void>;
  delete?(keys: string[]): Promise<unknown>;
  list(options: { prefix: string; start?: string; end?: string; limit?: number }): Promise<Map<string, unknown>>;
}

/** The part of a Durable Object's `ctx.storage` that the store uses. */
export interface DurableStorage extends Entries {
  transaction<T>(work: (entries: Entries) => Promise<T>): Promise<T>;
}

interface Run {
  state: Uint8Array;
  events: number;
  changedAtMs?: number;
}

const PREFIX = "curbline:";
/** The most that one `delete` takes. */
const KEYS_AT_ONCE = 128;

/** A store in a Durable Object's storage. Its keys start with `curbline:`. */
export function durableObjectStore(storage: DurableStorage): ManagedStore {
  return {
    load: (runId) => storage.transaction(async (entries) => (await read(entries, runId))?.state.slice()),
    commit: (runId, expected, state, events) =>
      storage.transaction(async (entries) => {
        const run = await read(entries, runId);
        if (!sameBytes(run?.state, expected)) return false;
        let count = run?.events ?? 0;
        for (const event of events) await entries.put(eventKey(runId, count++), JSON.stringify(event));
        // A view would be stored with the whole buffer behind it.
        const next: Run = { state: new Uint8Array(state), events: count, changedAtMs: Date.now() };
        await entries.put(stateKey(runId), next);
        return true;
      }),
    async events(runId, range) {
      const { start, end } = positions(range);
      if (start === end) return [];
      const bounds = { start: eventKey(runId, start), end: eventKey(runId, end) };
      const found = await storage.list({ prefix: logPrefix(runId), ...bounds });
      return [...found.values()].map((text, index) => parseEvent(runId, text, start + index));
    },
    async *list(only) {
      const prefix = only === undefined ? PREFIX : `${PREFIX}${keyOf(only)}:`;
      for (let start = prefix; ; ) {
        const [first] = (await storage.list({ prefix, start, limit: 1 })).keys();
        if (first === undefined) return;
        const [, key = ""] = first.split(":");
        const run = (await storage.get(stateKey(idOf(key)))) as Partial<Run> | null | undefined;
        yield { runId: idOf(key), changedAtMs: run?.changedAtMs };
        // `;` sorts right after `:`, so this skips the run's events.
        start = `${PREFIX}${key};`;
        if (only !== undefined) return;
      }
    },
    delete: (runId, expected) =>
      storage.transaction(async (entries) => {
        if (!entries.delete) throw invalid("storage", "a Durable Object's `ctx.storage`, which has `delete`");
        if (expected && !sameBytes((await read(entries, runId))?.state, expected)) return false;
        for (let deleted = false; ; deleted = true) {
          const found = await entries.list({ prefix: `${PREFIX}${keyOf(runId)}:`, limit: KEYS_AT_ONCE });
          if (found.size === 0) return deleted;
          await entries.delete([...found.keys()]);
        }
      }),
  };
}

async function read(entries: Entries, runId: string): Promise<Run | undefined> {
  const run = (await entries.get(stateKey(runId))) as Partial<Run> | null | undefined;
  if (run === undefined) {
    const log = await entries.list({ prefix: logPrefix(runId), limit: 1 });
    if (log.size > 0) throw damaged(runId, "it has events, and its state is missing");
    return undefined;
  }
  if (!(run?.state instanceof Uint8Array) || typeof run.events !== "number") {
    throw damaged(runId, `${stateKey(runId)} holds something other than a state`);
  }
  if (run.events > 0 && (await entries.get(eventKey(runId, run.events - 1))) === undefined) {
    throw damaged(runId, `event ${run.events} is missing`);
  }
  return { state: run.state, events: run.events };
}

function stateKey(runId: string): string {
  return `${PREFIX}${keyOf(runId)}:state`;
}

function logPrefix(runId: string): string {
  return `${PREFIX}${keyOf(runId)}:event:`;
}

/** Padded, because keys are listed in the order of their text. */
function eventKey(runId: string, position: number): string {
  return logPrefix(runId) + String(position).padStart(16, "0");
}
