// Removes what a store no longer needs: runs that have long been idle, and the windows of groups that have passed.

import { CurblineError, checkOptions, isDamage, wrongType } from "../wasm/error.js";
import { updateGroup } from "./group-blobs.js";
import { loadPolicy } from "./policy.js";
import { inspect } from "./queries.js";
import { GROUP_PREFIX, type ManagedStore, type StoreEntry } from "./store.js";

/** The options of `prune`. */
export interface PruneOptions {
  /** A run is live, and stays, if it has changed this recently. */
  olderThanMs: number;
  /** Only say what would go. */
  dryRun?: boolean | undefined;
}

/** Something that `prune` removed, or had to leave. */
export interface Pruned extends StoreEntry {
  /** A `damaged` run stays, as evidence. So does an `undated` one, whose age nothing tells. */
  kind: "run" | "window" | "damaged" | "undated";
}

/**
 * Prunes as it is iterated. A run that changes meanwhile stays, and so does all that a group still counts.
 *
 * @throws {CurblineError} `invalid_type` for a store that cannot list and delete.
 */
export async function* prune(store: ManagedStore, options: PruneOptions): AsyncIterable<Pruned> {
  checkOptions(options, "options", ["olderThanMs", "dryRun"]);
  if (typeof store?.list !== "function" || typeof store.delete !== "function") {
    throw wrongType("store", "a store with `list` and `delete`", store);
  }
  if (typeof options.olderThanMs !== "number" || !(options.olderThanMs > 0)) {
    throw new CurblineError({ code: "invalid_value", message: "expected more than 0", path: "options.olderThanMs" });
  }
  const nowMs = Date.now();
  const isLive = (changedAtMs = -Infinity) => changedAtMs > nowMs - options.olderThanMs;
  for await (const { runId, changedAtMs: listedMs } of store.list()) {
    const isWindow = runId.startsWith(GROUP_PREFIX);
    if (!isWindow && isLive(listedMs)) continue;
    try {
      const state = await store.load(runId);
      if (!state) continue;
      // Read after the state, so that the two together show that this very state is old.
      const changedAtMs = isWindow ? listedMs : await changedAt(store, runId);
      if (isWindow ? (updateGroup(state, []).groups.expiresAtMs ?? Infinity) > nowMs : isLive(changedAtMs)) continue;
      if (!isWindow) checkState(state);
      if (!isWindow && changedAtMs === undefined) yield { runId, kind: "undated" };
      else if (options.dryRun || (await store.delete(runId, state))) {
        yield { runId, changedAtMs, kind: isWindow ? "window" : "run" };
      }
    } catch (error) {
      if (!isDamage(error)) throw error;
      yield { runId, changedAtMs: listedMs, kind: "damaged" };
    }
  }
}

/** Throws for a damaged state. The core asks for a signed one's key only once its checksum has held. */
function checkState(state: Uint8Array): void {
  try {
    inspect(loadPolicy(), state);
  } catch (error) {
    if (!(isDamage(error) && error.message.includes("has no key"))) throw error;
  }
}

/** By the store, or else by the log. */
async function changedAt(store: ManagedStore, runId: string): Promise<number | undefined> {
  for await (const entry of store.list(runId)) {
    if (entry.runId === runId && entry.changedAtMs !== undefined) return entry.changedAtMs;
  }
  return (await store.events(runId)).reverse().find(({ atMs }) => atMs !== undefined)?.atMs;
}
