import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { root, startDriver } from "../support/wasmtime.mjs";

const transcript = JSON.parse(readFileSync(`${root}target/tmp/transcript.json`, "utf8"));

/** The mistakes in JSON that WIT's types rule out. */
const SHAPE_ERRORS = ["invalid_type", "missing_field", "out_of_range", "unknown_field", "unknown_value"];

for (const host of ["component", "native"]) {
  test(`the ${host} driver gives the transcript's bytes`, async (t) => {
    const driver = startDriver(host);
    t.after(() => driver.close());
    let compared = 0;
    for (const { name, ops } of transcript) {
      let state;
      for (const [index, op] of ops.entries()) {
        const outcome = await driver.run(op, state);
        if (outcome.untypable && SHAPE_ERRORS.includes(op.outcome.error)) continue;
        assert.deepEqual({ name, index, outcome }, { name, index, outcome: op.outcome });
        state = outcome.state ?? state;
        compared += 1;
      }
    }
    assert.ok(compared > 0);
    t.diagnostic(`${compared} ops in ${transcript.length} scenarios`);
  });
}
