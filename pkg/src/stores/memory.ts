// Runs that several guards of one process share, and that end with it.

import type { Store } from "curbline";
import { sameBytes } from "../wasm/bytes.js";
import { parseEvent, positions } from "./common.js";

/** A store in this process's memory. It keeps every run and event until it is dropped. */
export function memoryStore(): Store {
  // Copies go in and out, so that no caller can change what is stored.
  const runs = new Map<string, { state: Uint8Array; log: string[] }>();
  return {
    async load(runId) {
      return runs.get(runId)?.state.slice();
    },
    async commit(runId, expected, state, events) {
      const run = runs.get(runId);
      if (!sameBytes(run?.state, expected)) return false;
      const log = run?.log ?? [];
      log.push(...events.map((event) => JSON.stringify(event)));
      runs.set(runId, { state: new Uint8Array(state), log });
      return true;
    },
    async events(runId, range) {
      const { start, end } = positions(range);
      const log = runs.get(runId)?.log ?? [];
      return log.slice(start, end).map((text, index) => parseEvent(runId, text, start + index));
    },
  };
}
