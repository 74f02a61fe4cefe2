// The instance survives traps and bad input, and leaks nothing.
import assert from "node:assert/strict";
import { test } from "node:test";
import { CurblineError, checkStop, decide, inspect, loadPolicy, record } from "curbline";

// The package shows no memory, so it is taken from each instance as it is made.
let memory;
WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(module, imports) {
    super(module, imports);
    memory = this.exports.memory ?? memory;
  }
};

const policy = loadPolicy({ allowTools: ["read"], refusePatterns: ["secret"] }).signedWith({ key: "fake key" });
const call = { tool: "read", args: { path: "a" } };

/** Takes the rest of the address space, so that the engine's next large allocation aborts. */
function exhaustMemory() {
  memory.grow(65_536 - memory.buffer.byteLength / 65_536);
}

test("after a trap the call fails closed, and the next one works", () => {
  const { state } = record(policy, undefined, call, { output: "a" });
  const expected = decide(policy, state, call);
  const many = new Array(400_000).fill(0);
  for (const [effect, act] of [
    ["refuse", () => decide(policy, state, { tool: "read", args: many })],
    ["halt", () => record(policy, state, call, { output: `unchecked ${"x".repeat(4_000_000)}` })],
    ["refuse", () => checkStop(policy, state, { many })],
  ]) {
    exhaustMemory();
    const { verdict, output = "", ...rest } = act();
    assert.deepEqual([verdict.effect, verdict.allow, verdict.code], [effect, false, "engine_fault"]);
    assert.deepEqual(rest, { state, events: [] });
    assert.doesNotMatch(output, /unchecked/);
    assert.deepEqual(decide(policy, state, call), expected);
    assert.equal(decide(policy, state, { tool: "write" }).verdict.effect, "refuse");
  }

  exhaustMemory();
  assert.throws(() => inspect(policy, new Uint8Array(4_000_000)), { name: "CurblineError", code: "engine_fault" });
  assert.equal(inspect(policy, state).calls, 1);
});

test("a million calls, a tenth of them bad, leave the memory flat", (t) => {
  const plain = loadPolicy({ allowTools: ["read"] });
  const { state } = record(plain, undefined, call, { output: "a" });
  const damaged = state.map((byte, index) => (index === 9 ? ~byte : byte));
  const bad = [
    () => decide(plain, state, { tool: 7 }),
    () => decide(plain, state, { tool: "read", extra: true }),
    () => record(plain, state, call, { exitCode: "one" }),
    () => inspect(plain, damaged),
    () => loadPolicy({ refusePatterns: ["("] }),
    () => loadPolicy("{"),
  ];
  let mistakes = 0;
  function spin(calls) {
    for (let index = 0; index < calls; index++) {
      if (index % 10 !== 0) {
        const next = { tool: "read", args: { index } };
        if (index % 10 === 1) record(plain, state, next, { output: `line ${index}` });
        else decide(plain, state, next);
        continue;
      }
      try {
        bad[(index / 10) % bad.length]();
      } catch (error) {
        if (error instanceof CurblineError && error.code !== "engine_fault") mistakes++;
      }
    }
  }
  // Stack traces would take most of the time.
  const { stackTraceLimit } = Error;
  t.after(() => Object.assign(Error, { stackTraceLimit }));
  Error.stackTraceLimit = 0;
  spin(1000);
  const [warm, bytes] = [memory, memory.buffer.byteLength];
  spin(1_000_000);
  assert.equal(mistakes, 100_100);
  assert.equal(memory, warm);
  assert.equal(memory.buffer.byteLength, bytes);
});

test("endless policies leave the memory flat, and the first of them still works", () => {
  const load = (index) => loadPolicy({ allowTools: [`tool_${index}`], refusePatterns: [`word${index}`] });
  const policies = Array.from({ length: 300 }, (_, index) => load(index));
  // The cache is full by now, but its heap settles only once each place has changed hands a few times.
  for (let index = 300; index < 3000; index++) load(index);
  const bytes = memory.buffer.byteLength;
  for (let index = 3000; index < 10_000; index++) load(index);
  for (const [index, each] of policies.entries()) {
    assert.equal(decide(each, undefined, { tool: `tool_${index}` }).verdict.effect, "allow");
    assert.equal(decide(each, undefined, { tool: `tool_${index + 1}` }).verdict.effect, "refuse");
  }
  assert.ok(memory.buffer.byteLength <= bytes + 2 * 65_536);
});
