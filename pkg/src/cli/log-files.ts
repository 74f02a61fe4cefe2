// Runs that lie in more than one file, and where in its file a step is.

import { readFileSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { EVENT_FILE } from "../harness/logs/formats/openhands.js";
import { OWN_FORMAT, type Run } from "../harness/logs/index.js";
import { type Bytes, decodeText } from "../harness/logs/text.js";
import { problemText } from "../show/describe.js";
import type { Judged } from "../show/replay.js";
import { causeOf } from "./errors.js";
import { nameOf, place } from "./files.js";

/** In a folder, a file with such a name must be a log. Any other is read only if it turns out to be one. */
export const LOG_NAME = /\.(jsonl?|ndjson|traj)(\.gz|\.zst)?$/i;

/** The files of an OpenHands conversation, in order, when `file` is one of them. */
export async function eventFilesAround(file: string): Promise<string[] | undefined> {
  const folder = dirname(file);
  const numberOf = (name: string) => Number(EVENT_FILE.exec(name)?.[1]);
  if (!/(^|[/\\])events$/.test(resolve(folder)) || Number.isNaN(numberOf(relative(folder, file)))) return undefined;
  const names = (await readdir(folder)).filter((name) => EVENT_FILE.test(name));
  return names.sort((a, b) => numberOf(a) - numberOf(b)).map((name) => join(folder, name));
}

/** The files as one, each on a line of its own. */
export async function* joined(files: readonly string[]): Bytes {
  for (const file of files) yield Buffer.from(`${decodeText(await readFile(file)).replace(/[\r\n]+/g, " ")}\n`);
}

/** Opens what a log names, but only in or under its own folder: a log is not to be trusted with the rest of the disk. */
export function openerBeside(log: string, opened: Set<string>): (path: string) => unknown {
  return (path) => {
    const file = resolve(dirname(log), path);
    const inside = relative(dirname(log), file);
    if (log === "-" || path.includes("://") || inside.startsWith("..") || isAbsolute(inside)) return undefined;
    try {
      const document: unknown = JSON.parse(decodeText(readFileSync(file)));
      opened.add(file);
      return document;
    } catch (error) {
      // Trajectories are often passed on without their sub-agents'.
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
      throw new Error(causeOf(error));
    }
  };
}

/** What is wrong with a step, each with its place. A run that is one record is spoilt as a whole. */
export function stepFaults(path: string, run: Run, { index, ran, step, error }: Judged) {
  const line = run.stepLines?.[index];
  const spoilsRun = run.format === OWN_FORMAT && line === undefined;
  const inLog = line === undefined ? `${nameOf(path)}: call ${"call" in step ? ran + 1 : ran}` : place(path, line);
  const where = spoilsRun ? `${place(path, run.line)}: step ${index + 1}` : inLog;
  return { spoilsRun, faults: (error?.problems ?? []).map((problem) => `${where}: ${problemText(problem)}`) };
}
