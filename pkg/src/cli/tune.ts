// `curbline tune`: a policy that is fitted to recorded runs.

import { dirname, resolve } from "node:path";
import { CurblineError, loadPolicy, tune } from "curbline";
import { isCompanion, type Run, readLog } from "../harness/logs/index.js";
import { plural, problemText } from "../show/describe.js";
import { isMalformed, replay } from "../show/replay.js";
import { Failure, UsageError } from "./errors.js";
import { bytesOf, filesUnder, isFolder, nameOf, place, unpack } from "./files.js";
import { eventFilesAround, joined, LOG_NAME, openerBeside, stepFaults } from "./log-files.js";
import { parseOptions } from "./options.js";
import { caution, clearProgress, complain, print, progress } from "./terminal.js";

const help = `Print a policy that is fitted to recorded runs, and what to expect of it on new ones.

Usage: curbline tune [--false-stops SHARE] FILE|FOLDER|-...

Options:
  --false-stops SHARE   the share of good runs that may be stopped; without it, 0.01

It reads the formats of \`curbline replay\`. A run is good unless it has \`"success": false\`.

Exit code: 0 when all was read; 1 when something was not; 2 for a wrong command line.
`;

class Logs {
  readonly runs: Run[] = [];
  faults = 0;
  /** Files that were read as a part of another's run. */
  readonly #parts = new Set<string>();

  #fault(message: string): void {
    this.faults++;
    complain(message);
  }

  /** Leaves out what `replay` would not judge. */
  #add(run: Run, path: string): void {
    const steps = [];
    for (const judged of replay(loadPolicy(), run.steps)) {
      if (!isMalformed(judged)) steps.push(judged.step);
      else {
        const { faults, spoilsRun } = stepFaults(path, run, judged);
        for (const fault of faults) this.#fault(fault);
        if (spoilsRun) return;
      }
    }
    this.runs.push({ ...run, steps });
  }

  /** With `optional`, a file that is no log is passed over. */
  async file(path: string, optional = false, bytes = bytesOf(path)): Promise<void> {
    const [faults, before] = [[] as string[], this.runs.length];
    for await (const found of readLog(bytes, nameOf(path), unpack, openerBeside(path, this.#parts))) {
      if ("fault" in found) faults.push(`${place(path, found.line)}: ${found.fault}`);
      else this.#add(found, path);
      progress(() => `${plural(this.runs.length, "run")}  ${path}`);
    }
    if (!optional || this.runs.length > before) for (const fault of faults) this.#fault(fault);
  }

  async folder(path: string): Promise<void> {
    for await (const file of filesUnder(path)) {
      if (file instanceof Failure) this.#fault(file.message);
      else if (!this.#parts.has(resolve(file))) {
        const events = await eventFilesAround(file);
        for (const each of events ?? []) this.#parts.add(resolve(each));
        if (events) await this.file(dirname(file), false, joined(events));
        else await this.file(file, !LOG_NAME.test(file) || isCompanion(resolve(file)));
      }
    }
  }
}

export async function run(args: string[]): Promise<number> {
  const operand = "a file, a folder, or `-` for standard input";
  const parsed = parseOptions(args, {
    command: "tune",
    help,
    options: { "false-stops": "string" },
    operand,
    many: true,
  });
  if (parsed === undefined) return 0;
  const given = parsed.values["false-stops"];
  const falseStops = given === undefined ? undefined : Number(given);
  if (falseStops !== undefined && !(falseStops > 0 && falseStops < 1)) {
    throw new UsageError(`\`--false-stops\` takes a share between 0 and 1, such as 0.01, and not \`${given}\``, "tune");
  }
  const logs = new Logs();
  for (const path of parsed.operands) await ((await isFolder(path)) ? logs.folder(path) : logs.file(path));
  progress(() => `replaying ${plural(logs.runs.length, "run")}`);
  try {
    const { policy, promised } = tune(logs.runs, { falseStops });
    clearProgress();
    await print(policy.trimEnd().split("\n"));
    // Whoever sends the policy to a file would not see its first line.
    if (!promised && !process.stdout.isTTY) caution(policy.slice("// ".length, policy.indexOf("\n")));
  } catch (error) {
    if (!(error instanceof CurblineError)) throw error;
    throw new Failure(...error.problems.map(problemText));
  }
  return logs.faults > 0 ? 1 : 0;
}
