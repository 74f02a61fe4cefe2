// Runs that several guards of one process share, and that end with it.

import type { ManagedStore } from "curbline";
import { sameBytes } from "../wasm/bytes.js";
import { parseEvent, positions } from "./common.js";

interface Run {
  state: Uint8Array;
  log: string[];
  changedAtMs: number;
  keepMs: number;
}

/** A store in this process's memory. It keeps every run and event until it is deleted. */
export function memoryStore(): ManagedStore {
  // Copies go in and out, so that no caller can change what is stored.
  const runs = new Map<string, Run>();
  let commitsToSweep = 0;

  /** Forgets the blobs of old windows. Sweeps are as many commits apart as there are blobs, so each costs O(1). */
  function sweep(nowMs: number): void {
    if (commitsToSweep-- > 0) return;
    for (const [id, run] of runs) if (nowMs - run.changedAtMs > run.keepMs) runs.delete(id);
    commitsToSweep = runs.size;
  }

  return {
    async load(runId) {
      return runs.get(runId)?.state.slice();
    },
    async commit(runId, expected, state, events, { keepMs = Infinity } = {}) {
      const run = runs.get(runId);
      if (!sameBytes(run?.state, expected)) return false;
      const [log, changedAtMs] = [run?.log ?? [], Date.now()];
      log.push(...events.map((event) => JSON.stringify(event)));
      runs.set(runId, { state: new Uint8Array(state), log, changedAtMs, keepMs });
      sweep(changedAtMs);
      return true;
    },
    async events(runId, range) {
      const { start, end } = positions(range);
      const log = runs.get(runId)?.log ?? [];
      return log.slice(start, end).map((text, index) => parseEvent(runId, text, start + index));
    },
    async *list(only) {
      for (const runId of only === undefined ? [...runs.keys()] : [only]) {
        const run = runs.get(runId);
        if (run) yield { runId, changedAtMs: run.changedAtMs };
      }
    },
    async delete(runId, expected) {
      return (!expected || sameBytes(runs.get(runId)?.state, expected)) && runs.delete(runId);
    },
  };
}
