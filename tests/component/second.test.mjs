// What only `curbline:guard@2` can do. The scenarios cover the rest of it.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import * as curbline from "curbline";
import { startDriver } from "../support/wasmtime.mjs";

const driver = startDriver("component@2");
after(() => driver.close());
const hex = (bytes) => Buffer.from(bytes).toString("hex");

test("a policy extends the files that the host gives", async () => {
  const op = { op: "decide", policy: { extends: ["team.json"] }, call: { tool: "bash" } };
  const files = [["team.json", '{ "allowTools": [] }']];
  assert.equal((await driver.run({ ...op, files })).verdict.code, "tool_not_allowed");
  assert.deepEqual(await driver.run(op), { error: "unresolved_file" });
});

test("known secrets are masked, and a signed state has the package's bytes", async () => {
  const [call, result] = [{ tool: "logs" }, { output: "say open sesame" }];
  const keys = { values: ["open sesame"], key: hex("key"), runId: "run" };
  const got = await driver.run({ op: "record", call, result, ...keys });
  const policy = curbline.loadPolicy().signedWith({ key: "key", runId: "run" }).withSecrets(keys.values);
  const expected = curbline.record(policy, undefined, call, result);
  assert.deepEqual(got, { ...expected, state: hex(expected.state) });
  assert.doesNotMatch(got.output, /sesame/);
  const masked = await driver.run({ op: "mask", value: { word: "open sesame" }, values: keys.values });
  assert.deepEqual(masked, { value: { word: "[curbline:redacted]" }, masked: true, clipped: false });
});

test("arguments and outputs past a limit are judged as in the package", async () => {
  const deep = JSON.parse(`${"[".repeat(66)}${"]".repeat(66)}`);
  assert.equal((await driver.run({ op: "decide", call: { args: deep, tool: "t" } })).verdict.code, "args_too_large");
  const [call, result] = [{ tool: "t" }, { output: Array.from({ length: 50_001 }, (_, id) => ({ id })) }];
  const expected = curbline.record(curbline.loadPolicy(), undefined, call, result);
  assert.deepEqual(await driver.run({ op: "record", call, result }), { ...expected, state: hex(expected.state) });
});

test("a limit holds across the runs of a group", async () => {
  const limit = { count: 1, group: "tenant" };
  const policy = { rules: [{ id: "once", when: { tool: "refund" }, limit, effect: "refuse" }] };
  const blobs = new Map();
  async function firstCallOf(runId) {
    const membership = { runId, groups: [{ name: "tenant", id: "acme" }], answers: [] };
    for (;;) {
      const step = await driver.run({ op: "decide", policy, membership, call: { tool: "refund", nowMs: 0 } });
      if (!step.groups?.requests.length) return step.verdict.effect;
      for (const { key, body } of step.groups.requests) {
        const update = await driver.run({ op: "updateGroup", requests: [body] }, blobs.get(key));
        if (update.state) blobs.set(key, update.state);
        membership.answers.push(...update.answers);
      }
    }
  }
  assert.deepEqual([await firstCallOf("chat-1"), await firstCallOf("chat-2")], ["allow", "refuse"]);
});

test("a log verifies, is filtered and is reported on", async () => {
  const { events, state } = await driver.run({ op: "decide", policy: { allowTools: [] }, call: { tool: "t" } });
  assert.deepEqual(await driver.run({ op: "verifyEvents", events }, state), { ok: true, verified: 1, anchored: true });
  assert.deepEqual(await driver.run({ op: "filterEvents", events, filter: { type: "refusal" } }), [0]);
  assert.equal((await driver.run({ op: "reportEvents", events })).rules[0].rule, "allowTools");
});
