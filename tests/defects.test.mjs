// Each known defect of the reference systems has a test that shows Curbline to be free of it.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { needsShared, shared } from "./support/shared.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));

function texts(folder, ending) {
  const names = readdirSync(join(root, folder), { recursive: true }).filter((name) => name.endsWith(ending));
  return names.map((name) => readFileSync(join(root, folder, name), "utf8"));
}

test("every row of the list of defects is covered by a scenario or a test", needsShared(), () => {
  const rows = readFileSync(join(shared, "reference/DEFECTS.md"), "utf8").match(/(?<=^\| )[CRPGS]\d+(?= \|)/gm);
  const byScenarios = texts("tests/scenarios", ".json").flatMap((text) =>
    JSON.parse(text).flatMap((it) => it.covers ?? []),
  );
  // What data cannot say, such as linear time, is a Rust test with "Covers P10" in its comment.
  const sources = [...texts("src", ".rs"), ...texts("tests/engine", ".rs")];
  const byTests = sources.flatMap((text) => text.match(/(?<=\/\/\/? Covers )[A-Z]\d+/g) ?? []);
  const covered = new Set([...byScenarios, ...byTests]);
  assert.ok(rows.length >= 70);
  assert.deepEqual(
    rows.filter((row) => !covered.has(row)),
    [],
  );
});
