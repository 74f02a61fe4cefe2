// One run in a store that may be down, hung, emptied or wrongly written.
//
// Each of those must end in an error. The danger is the quiet answer "no such run", which would
// hand a halted agent a fresh state.

import type { Event } from "../../generated/types.js";
import { CurblineError, wrongType } from "../wasm/error.js";
import { isBytes } from "../wasm/natural.js";
import { type CommitOptions, GROUP_PREFIX, type Store } from "./store.js";

const TIMEOUT_MS = 5000;
const TICKS = 10;

export function checkStore(store: Store, timeoutMs = TIMEOUT_MS): void {
  if (typeof store?.load !== "function" || typeof store.commit !== "function") {
    throw wrongType("options.store", "a store", store, "pass one from `curbline/stores/*`");
  }
  if (typeof timeoutMs !== "number" || !(timeoutMs >= 1 && timeoutMs < 2 ** 31)) {
    const message = "expected milliseconds, from 1 to 2,147,483,647";
    throw new CurblineError({ code: "invalid_value", message, path: "options.timeoutMs" });
  }
}

export class StoredRun {
  /** The blob that was last loaded or committed. */
  state: Uint8Array | undefined;
  readonly #store: Store;
  readonly #id: string;
  readonly #timeoutMs: number;

  constructor(store: Store, id: string, timeoutMs = TIMEOUT_MS) {
    checkStore(store, timeoutMs);
    if (typeof id !== "string" || id === "") throw wrongType("options.runId", "text that is not empty", id || null);
    this.#store = store;
    this.#id = id;
    this.#timeoutMs = timeoutMs;
  }

  async load(): Promise<Uint8Array | undefined> {
    const state = await this.#ask("load", () => this.#store.load(this.#id));
    if (state === undefined) {
      if (this.state && this.#store.hasExpired?.(this.state)) {
        const message = `the run ${JSON.stringify(this.#id)} has expired: it was idle for longer than the store's \`ttlMs\``;
        throw new CurblineError({ code: "run_expired", message, help: "open a new guard to start the run afresh" });
      }
      if (this.state) throw this.#damaged("its state has vanished from the store");
    } else if (!isBytes(state)) {
      throw this.#damaged("the store's `load` gave neither bytes nor `undefined`");
    }
    this.state = state;
    return state;
  }

  async commit(
    expected: Uint8Array | undefined,
    state: Uint8Array,
    events: Event[],
    options?: CommitOptions,
  ): Promise<boolean> {
    const won = await this.#ask("commit", () => this.#store.commit(this.#id, expected, state, events, options));
    // Taking `undefined` for a lost race would make the update sixteen times.
    if (typeof won !== "boolean") throw wrongType("options.store", "a boolean from `commit`", won);
    if (won) this.state = state;
    return won;
  }

  /** For a store that answers a group's requests itself. */
  async forward(requests: string[]): Promise<string[]> {
    const answers = await this.#ask("update", async () => this.#store.answerGroup?.(this.#id, requests));
    if (Array.isArray(answers) && answers.length === requests.length) return answers;
    throw wrongType("options.store", "one answer for each request from `answerGroup`", answers);
  }

  async #ask<T>(verb: "load" | "commit" | "update", request: () => Promise<T>): Promise<T> {
    let timer: ReturnType<typeof setInterval> | undefined;
    // Counted in ticks, so that a tool that blocks the event loop does not make the store look hung.
    const silence = new Promise<never>((_, reject) => {
      let ticks = 0;
      timer = setInterval(() => {
        if (++ticks === TICKS) reject(new Error(`no answer in ${this.#timeoutMs} ms`));
      }, this.#timeoutMs / TICKS);
    });
    try {
      return await Promise.race([request(), silence]);
    } catch (cause) {
      if (cause instanceof CurblineError) throw cause;
      const why = cause instanceof Error ? cause.message || cause.name : String(cause);
      const what = this.#id.startsWith(GROUP_PREFIX) ? "the group's blob" : "the run";
      const message = `the store could not ${verb} ${what} ${JSON.stringify(this.#id)}: ${why}`;
      const help = "the update may have been stored; a call with the same `id` and `turn` counts once";
      throw new CurblineError({ code: "store_unavailable", message, ...(verb === "commit" && { help }) }, { cause });
    } finally {
      clearInterval(timer);
    }
  }

  #damaged(what: string): CurblineError {
    const message = `the stored run ${JSON.stringify(this.#id)} is damaged: ${what}`;
    return new CurblineError({ code: "store_damaged", message });
  }
}
