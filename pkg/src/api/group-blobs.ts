// Takes requests to the blobs of groups.
//
// Two hundred runs that each made their own compare-and-swap on one counter would mostly lose. So
// the runs of a process share a queue for each blob, and all that wait in it go in one commit. The
// rivals are then processes and not runs, and the busier a blob is, the larger its batches get.

import type { Event } from "../../generated/types.js";
import { DEFAULT_POLICY, Operation, run } from "../wasm/engine.js";
import { CurblineError } from "../wasm/error.js";
import { CONTENTION, CONTENTION_REASON, waitUpTo } from "./contention.js";
import type { Store } from "./store.js";
import { StoredRun } from "./stored-run.js";

interface Update {
  state?: Uint8Array | undefined;
  events: Event[];
  groups: { answers: string[]; expiresAtMs: number | null; keepMs: number | null };
}

interface Waiter {
  request: string;
  lost: number;
  resolve(answer: string): void;
  reject(error: unknown): void;
}

/** A request gives up after this many lost commits, which is about three seconds. */
const COMMITS = 40;
/** Gentler than doubling: among a few processes, a long wait only adds to the slowest calls. */
const BACKOFF = 1.4;
/** Bounds the time between a load and its commit, in which a rival can win. */
const LARGEST_BATCH = 256;

const queues = new WeakMap<Store, Map<string, Waiter[]>>();

export function updateGroup(state: Uint8Array | undefined, requests: readonly string[]): Update {
  return run(Operation.updateGroup, DEFAULT_POLICY, requests.join("\n"), state);
}

/** The answer to one request, once what it changed is stored. */
export function askGroup(store: Store, key: string, request: string, timeoutMs?: number): Promise<string> {
  const byKey = queues.get(store) ?? new Map<string, Waiter[]>();
  queues.set(store, byKey);
  return new Promise((resolve, reject) => {
    const [waiter, busy] = [{ request, lost: 0, resolve, reject }, byKey.get(key)];
    if (busy) return void busy.push(waiter);
    const queue = [waiter];
    byKey.set(key, queue);
    void (async () => {
      while (queue.length > 0) await serve(queue, () => new StoredRun(store, key, timeoutMs), !!store.answerGroup);
      byKey.delete(key);
    })();
  });
}

/** One try for the head of the queue. It never throws. */
async function serve(queue: Waiter[], open: () => StoredRun, forwards: boolean): Promise<void> {
  // Taken before the load, so that no request is answered from a time before it was made.
  const batch = queue.splice(0, LARGEST_BATCH);
  const requests = batch.map(({ request }) => request);
  try {
    const answers = await (forwards ? open().forward(requests) : swap(open(), requests));
    for (const [index, answer] of answers?.entries() ?? []) batch[index]?.resolve(answer);
    if (answers) return;
  } catch (error) {
    for (const waiter of batch) waiter.reject(error);
    return;
  }
  for (const waiter of batch) {
    if (++waiter.lost < COMMITS) continue;
    waiter.reject(new CurblineError({ code: CONTENTION, message: CONTENTION_REASON, help: "try again" }));
  }
  queue.unshift(...batch.filter(({ lost }) => lost < COMMITS));
  await waitUpTo(BACKOFF ** (queue[0]?.lost ?? 0));
}

/** `undefined` when a rival wrote first. */
async function swap(blob: StoredRun, requests: string[]): Promise<string[] | undefined> {
  const before = await blob.load();
  const { state, events, groups } = updateGroup(before, requests);
  const isStored = !state || (await blob.commit(before, state, events, { keepMs: groups.keepMs ?? Infinity }));
  return isStored ? groups.answers : undefined;
}

/**
 * Answers requests for one blob of a group, on the store that holds it. Call it where a store's own
 * `answerGroup` has sent them.
 *
 * @throws {CurblineError} `store_unavailable`, `store_damaged` or `retry_contention`.
 */
export function answerGroup(store: Store, key: string, requests: readonly string[]): Promise<string[]> {
  return Promise.all(requests.map((request) => askGroup(store, key, request)));
}
