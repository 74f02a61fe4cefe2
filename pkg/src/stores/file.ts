// Runs in a directory that several processes share, a folder each.

import fs from "node:fs";
import { join, resolve } from "node:path";
import type { ManagedStore, StoreEntry } from "curbline";
import { invalid, parseEvent, positions } from "./common.js";
import { ID, LOG, RunFolder, STATE } from "./file/folder.js";
import { readLines } from "./file/log.js";
import { BY_NAME, HASHED_NAME, nameOf, PLAIN_NAME } from "./file/names.js";
import { ignoreMissing, unlessMissing } from "./file/system.js";

export interface FileStoreOptions {
  /** Flush each commit to the disk, so that it outlives a power cut too. Default: `false`. */
  fsync?: boolean | undefined;
}

/**
 * A store that keeps each run in a folder of `dir`, as `state` and `events.jsonl`. It is safe
 * across the processes of one machine, and only their user can read what it creates.
 */
export function fileStore(dir: string, options: FileStoreOptions = {}): ManagedStore {
  if (typeof dir !== "string" || dir === "") throw invalid("dir", "the path of a directory");
  const root = resolve(dir);
  const folder = async (runId: string) => new RunFolder(root, await nameOf(runId), runId, options.fsync === true);
  return {
    async load(runId) {
      const run = await folder(runId);
      return (await run.settle()) && run.state();
    },
    async commit(runId, expected, state, events) {
      const run = await folder(runId);
      const lines = Buffer.from(events.map((event) => `${JSON.stringify(event)}\n`).join(""));
      return expected === undefined ? run.create(state, lines) : run.replace(expected, state, lines);
    },
    async events(runId, range) {
      const { start, end } = positions(range);
      const run = await folder(runId);
      const head = await run.settle();
      if (!head) return [];
      // Bytes past the head belong to a commit that is still being written.
      const lines = unlessMissing(() => readLines(run.at(LOG), head.logBytes, start, end)) ?? [];
      return lines.map((line, index) => parseEvent(runId, line, start + index));
    },
    async *list(only) {
      const names = only === undefined ? await fs.promises.readdir(root).catch(ignoreMissing) : [await nameOf(only)];
      for (const name of names ?? []) {
        const entry = entryOf(root, name);
        if (entry) yield entry;
      }
    },
    delete: async (runId, expected) => (await folder(runId)).delete(expected),
  };
}

/** The directory may hold other things too. A run's folder has its state or its log, even when damaged. */
function entryOf(root: string, name: string): StoreEntry | undefined {
  const isHashed = HASHED_NAME.test(name);
  if (!isHashed && !PLAIN_NAME.test(name)) return undefined;
  const stat = (...parts: string[]) => fs.statSync(join(root, name, ...parts), { throwIfNoEntry: false });
  if (!stat()?.isDirectory()) return undefined;
  const written = stat(STATE) ?? stat(LOG);
  if (!written?.isFile()) return undefined;
  return { runId: isHashed ? storedId(root, name) : name, changedAtMs: Math.floor(written.mtimeMs) };
}

function storedId(root: string, name: string): string {
  try {
    return String(JSON.parse(fs.readFileSync(join(root, name, ID), "utf8")));
  } catch {
    return BY_NAME + name;
  }
}
