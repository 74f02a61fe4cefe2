// What a release stored opens, whole, in every later one. The fixtures are never written again:
// a new format gets a new folder beside them.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { createGuard, inspect, loadPolicy, verifyEvents } from "curbline";

const read = (name) => readFileSync(new URL(`../fixtures/v1/${name}`, import.meta.url));
const lines = (name) => read(name).toString().trim().split("\n").map(JSON.parse);
const policy = loadPolicy(read("policy.json").toString());

test("a version 1 state shows all that it held", () => {
  const { gates: _gates, ...report } = inspect(policy, read("state.bin"));
  assert.partialDeepStrictEqual(report, JSON.parse(read("inspection.json")));
});

test("a version 1 state still binds the calls that it bound", () => {
  for (const { about, stop, call, result, expect } of lines("probes.jsonl")) {
    const guard = createGuard({ policy, state: read("state.bin"), now: () => undefined });
    const { verdict } = stop ? guard.checkStop(stop) : result ? guard.record(call, result) : guard.decide(call);
    assert.partialDeepStrictEqual({ about, ...verdict, calls: guard.inspect().calls }, { about, ...expect });
  }
});

test("a version 1 log verifies, and goes on", () => {
  const log = lines("events.jsonl");
  const guard = createGuard({ policy, state: read("state.bin"), onEvents: (events) => log.push(...events) });
  assert.equal(verifyEvents(policy, guard.state, log).ok, true);
  guard.control({ type: "note", reason: "later" });
  assert.deepEqual(verifyEvents(policy, guard.state, log), { ok: true, anchored: true, verified: log.length });
});

test("a version 1 signature is still accepted, under its key alone", () => {
  const effect = (key) =>
    createGuard({ policy: policy.signedWith({ key, runId: "fixture" }), state: read("signed.bin") }).decide({
      tool: "read",
    }).verdict.effect;
  assert.deepEqual([effect("the fixture's key"), effect("another key")], ["allow", "halt"]);
});
