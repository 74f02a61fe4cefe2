// File operations whose failure may only mean that another process got there first.

import fs from "node:fs";

/** Windows gives these while another process, or a virus scanner, has the file open. */
const BUSY = ["EPERM", "EACCES", "EBUSY"];
/** The waits double from 1 ms, so this is a second in all. */
const BUSY_WAITS = 10;

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code ?? "";

/** Tries again while the file is busy. It blocks, since a commit must not yield to its rivals half way. */
export function patiently<T>(work: () => T, isWorthWaiting = () => true): T {
  for (let waits = 0; ; waits++) {
    try {
      return work();
    } catch (error) {
      const isBusy = process.platform === "win32" && BUSY.includes(codeOf(error));
      if (!isBusy || waits === BUSY_WAITS || !isWorthWaiting()) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1 << waits);
    }
  }
}

/** Without `fs.promises`, whose loading would add milliseconds to every hook process. */
export function list(folder: string): Promise<string[]> {
  return new Promise((resolve, reject) =>
    fs.readdir(folder, (error, names) => (error ? reject(error) : resolve(names))),
  );
}

export function ignoreMissing(error: unknown): undefined {
  if (codeOf(error) !== "ENOENT") throw error;
}

export function unlessMissing<T>(work: () => T): T | undefined {
  try {
    return patiently(work);
  } catch (error) {
    return ignoreMissing(error);
  }
}

export function remove(path: string): void {
  unlessMissing(() => fs.unlinkSync(path));
}

/** Renames, and says whether there was anything to rename. */
export function moved(from: string, to: string): boolean {
  const rename = () => {
    fs.renameSync(from, to);
    return true;
  };
  return unlessMissing(rename) ?? false;
}
