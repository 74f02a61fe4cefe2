import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { root, startDriver } from "../support/wasmtime.mjs";

const transcript = JSON.parse(readFileSync(`${root}target/tmp/transcript.json`, "utf8"));

/** Plays every op that `host` can take from the transcript's own states, and has `check` compare it. */
async function replay(t, host, check) {
  const driver = startDriver(host);
  t.after(() => driver.close());
  let compared = 0;
  for (const { name, ops } of transcript) {
    let state;
    for (const [index, op] of ops.entries()) {
      const outcome =
        host === "component@1" && op.op === "recordTurn" ? { untypable: true } : await driver.run(op, state);
      state = op.outcome.state ?? state;
      if (outcome.untypable) continue;
      check({ name, index, outcome }, { name, index, outcome: op.outcome });
      compared += 1;
    }
  }
  return compared / transcript.flatMap(({ ops }) => ops).length;
}

for (const host of ["component@2", "native"]) {
  test(`the ${host} driver gives the transcript's bytes`, async (t) => {
    assert.equal(await replay(t, host, assert.deepEqual), 1);
  });
}

/** The fields that version 1 has, by the names in its WIT. */
const FIRST = new Set(
  ["verdicts", "reports", "events", "engine"]
    .flatMap((file) => readFileSync(`${root}wit/${file}.wit`, "utf8").match(/[a-z-]+(?=: )/g))
    .map((name) => name.replace(/-(.)/g, (_, letter) => letter.toUpperCase())),
);

/** An outcome as version 1 gives it: with no later field, and with an event's `rule` and `policy` in its `data`. */
function asFirst(value, key) {
  if (Array.isArray(value)) return value.map((item) => asFirst(item, key));
  if (typeof value !== "object" || value === null || key === "data") return value;
  const { rule, policy, ...rest } = value;
  const own = key === "events" && rule ? { ...rest, data: { ...value.data, rule, policy } } : value;
  const later = { inspection: ["outcome"], budgets: ["calls", "turns"], trace: ["wouldBe"] }[key] ?? [];
  const kept = Object.entries(own).filter(([name]) => FIRST.has(name) && !later.includes(name));
  return Object.fromEntries(kept.map(([name, item]) => [name, asFirst(item, name)]));
}

test("version 1 gives the same, less what it has no field for", async (t) => {
  const share = await replay(t, "component@1", (got, { outcome: { clipped: _, ...outcome }, ...place }) => {
    const expected = Object.entries(outcome).map(([key, value]) => [key, asFirst(value, key)]);
    assert.deepEqual(got, { ...place, outcome: Object.fromEntries(expected) });
  });
  assert.ok(share > 0.5, `${share} of the ops`);
});
