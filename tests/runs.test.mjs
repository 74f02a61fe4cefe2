// The default policy against real, graded runs. This also prints the table in docs/loops.md.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { needsShared, shared } from "./support/shared.mjs";

const command = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

const bar = {
  agents: { good: 810, stopped: 4, flagged: 3, saved: 7.5 },
  intercode: { good: 382, stopped: 2, flagged: 100, saved: 35 },
};

function filesIn(folder, ending) {
  return readdirSync(folder)
    .filter((name) => name.endsWith(ending))
    .sort()
    .map((name) => join(folder, name));
}

function rowOf(table, group) {
  const line = table.split("\n").find((line) => line.startsWith(`| ${group} | curbline |`));
  assert.ok(line, `the table has no row for ${group}`);
  const [stopped, good, , flagged, , , , saved] = line.match(/[\d.]+/g).map(Number);
  return { good, stopped, flagged, saved };
}

test("the default policy meets the bar on real runs", needsShared(), (t) => {
  const runs = join(shared, "runs");
  const folder = mkdtempSync(join(tmpdir(), "curbline-runs-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const marks = join(folder, "curbline.jsonl");
  const replay = [command, "replay", "--json", ...filesIn(runs, ".jsonl.gz")];
  writeFileSync(marks, execFileSync(process.execPath, replay, { maxBuffer: 2 ** 28 }));

  const score = [join(runs, "score.py"), runs, marks, ...filesIn(join(runs, "peers"), ".jsonl")];
  const table = execFileSync("python3", score, { encoding: "utf8" });
  console.log(table);

  for (const [group, limit] of Object.entries(bar)) {
    const row = rowOf(table, group);
    assert.equal(row.good, limit.good, `${group}: these are not the runs that the bar was set on`);
    assert.ok(row.stopped <= limit.stopped, `${group}: ${row.stopped} good runs were stopped`);
    assert.ok(row.flagged <= limit.flagged, `${group}: ${row.flagged}% of good runs were flagged`);
    assert.ok(row.saved >= limit.saved, `${group}: only ${row.saved}% of calls were saved`);
  }
});
