// `curbline prune`: removes the runs that have long been idle.

import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { prune } from "curbline";
import { plural } from "../show/describe.js";
import { UsageError } from "./errors.js";
import { parseOptions } from "./options.js";
import { runsOf, STORE_HELP, STORE_OPTIONS, withStore } from "./store.js";
import { complain, dim, print } from "./terminal.js";

const help = `Remove the runs that have been idle for a while, with their logs, and the passed windows of groups.

Usage: curbline prune --older-than AGE [--dry-run] [--store DIR|URL]

Options:
  --older-than AGE    a number with s, m, h, d or w, such as 30d
  --dry-run           list what would go, and remove nothing
${STORE_HELP}

A run that has changed within that time is live, and stays. So does one that changes meanwhile, a
damaged one, and all that a group still counts.

Exit code: 0 when it is done, 1 when a run is damaged or the store cannot be used, 2 for a wrong command line.
`;

const UNITS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

function ageOf(text: string | undefined): number {
  const [, count, unit = ""] = /^(\d+(?:\.\d+)?)([smhdw])$/.exec(text ?? "") ?? [];
  const ms = Number(count) * (UNITS[unit] ?? 0);
  if (ms > 0) return ms;
  const wrong = text === undefined ? "`prune` needs `--older-than`" : `\`${text}\` is no age`;
  throw new UsageError(`${wrong}; write one above 0, such as 12h or 30d`, "prune");
}

/** The hooks keep a few notes on each session beside the store, in files that start with its id. */
function pruneNotes(folder: string, liveIds: string[], beforeMs: number): void {
  const notes = join(folder, ".turns");
  if (!statSync(notes, { throwIfNoEntry: false })?.isDirectory()) return;
  const live = new Set(liveIds.map((id) => id.replace(/[^\w-]/g, "_").slice(-100)));
  for (const name of readdirSync(notes).filter((each) => !live.has(each.split(".", 1).join()))) {
    const found = statSync(join(notes, name), { throwIfNoEntry: false });
    if (found?.isFile() && found.mtimeMs < beforeMs) rmSync(join(notes, name), { force: true });
  }
}

export async function run(args: string[]): Promise<number> {
  const options = { "older-than": "string", "dry-run": "boolean", ...STORE_OPTIONS } as const;
  const parsed = parseOptions(args, { command: "prune", help, options });
  if (parsed === undefined) return 0;
  const { values, operands } = parsed;
  if (operands.length > 0) throw new UsageError("`prune` takes only options; name a store with `--store`", "prune");
  const [olderThanMs, dryRun] = [ageOf(values["older-than"]), values["dry-run"]];
  return withStore(values, async ({ store, name, folder }) => {
    const counts = { run: 0, window: 0, damaged: 0, undated: 0 };
    for await (const { runId, kind, changedAtMs } of prune(store, { olderThanMs, dryRun })) {
      counts[kind]++;
      if (kind === "run") await print([[runId, dim(`  last changed ${new Date(changedAtMs ?? 0).toISOString()}`)]]);
      if (kind === "undated") await print([[runId, dim("  kept, as nothing tells its age")]]);
      if (kind === "damaged") complain(`\`${runId}\` is damaged, and is kept; \`curbline status\` says how`);
    }
    if (folder !== undefined && !dryRun) {
      const liveIds: string[] = [];
      for await (const { runId } of runsOf(store)) liveIds.push(runId);
      pruneNotes(folder, liveIds, Date.now() - olderThanMs);
    }
    const windows = counts.window > 0 ? ` and ${plural(counts.window, "passed window")}` : "";
    await print([`${dryRun ? "Would remove" : "Removed"} ${plural(counts.run, "run")}${windows} from ${name}.`]);
    return counts.damaged > 0 ? 1 : 0;
  });
}
