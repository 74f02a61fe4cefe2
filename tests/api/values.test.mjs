// Values that JSON lacks get a verdict or a CurblineError, and different values never pass as one call.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect as show } from "node:util";
import { runInNewContext } from "node:vm";
import { CurblineError, classify, createGuard, decide, loadPolicy, record } from "curbline";

const policy = loadPolicy();
const none = loadPolicy({ preset: "none" });
const effectOf = (args, rules = policy) => decide(rules, undefined, { tool: "t", args }).verdict.effect;
const outputOf = (result, rules = none) => record(rules, undefined, { tool: "t" }, result).output;

function cyclic(fields) {
  const value = { ...fields };
  value.self = value;
  return value;
}

function nest(levels, wrap, leaf = 0) {
  let value = leaf;
  for (let level = 0; level < levels; level++) value = wrap(value);
  return value;
}

function revoked() {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  return proxy;
}

const throwing = {
  get field() {
    throw new Error("no");
  },
};

class Point {
  x = 1;
}

// biome-ignore format: values that look alike share a line
const DISTINCT = [
  null, [null], [undefined], {}, [], Number.NaN, "NaN", Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY,
  1, 1n, "1", 2n ** 70n, 2n ** 70n + 1n, Object(1), [1n, "1"], ["1", 1n],
  { x: 1 }, new Point(), new Map([["x", 1]]), new Map([["x", 2]]), new Map([[1, 1]]), new Map([["1", 1]]), new Map(),
  [1], new Set([1]), new Set([2]), Uint8Array.of(1), Int8Array.of(1), Uint8Array.of(2), Uint8Array.of(1).buffer,
  new Date(0), new Date(1), new Date(0).toJSON(), new Date(Number.NaN), /a/, /b/, "/a/",
  new Error("a"), new Error("b"), new TypeError("a"), new Error("a", { cause: 1 }),
  "\ud800", "\ud801", "\ufffd", "\\ud800", "\ud800\ufffd", "\ufffd\ud800", { "\ud800": 1 }, { "\ud801": 1 },
  cyclic({ x: 1 }), cyclic({ x: 2 }), { x: 1, self: "[circular]" }, throwing, revoked(),
  () => 1, () => 2, Symbol("s"), Symbol("s"), Symbol.for("s"), Promise.resolve(1), Promise.resolve(2),
  new URL("https://a.test"), new URLSearchParams("a=1"), new URLSearchParams("a=2"),
];

/** Under `strict`, a call that failed may not be repeated, which shows whether two calls are one. */
function sameCallAs(value) {
  const strict = loadPolicy({ preset: "strict" });
  const { state } = record(strict, undefined, { tool: "t", args: { value } }, { httpStatus: 400 });
  return (other) => !decide(strict, state, { tool: "t", args: { value: other } }).verdict.allow;
}

test("each value is the same call as itself, and as no other", () => {
  for (const [index, value] of DISTINCT.entries()) {
    const isSame = sameCallAs(value);
    const matches = DISTINCT.flatMap((other, position) => (isSame(other) ? [position] : []));
    assert.deepEqual(matches, [index], show(value));
  }
});

test("key order, realm and absent fields do not make a call different", () => {
  assert.ok(sameCallAs({ a: 1n, b: new Set([1]), c: "\ud800" })({ c: "\ud800", b: new Set([1]), a: 1n }));
  assert.ok(sameCallAs({ a: [1] })(runInNewContext("({ a: [1] })")));
  assert.ok(sameCallAs({ a: 1 })({ a: 1, b: undefined }));
});

test("every value is accepted as an output and as an error", () => {
  for (const value of DISTINCT) {
    assert.ok(outputOf({ output: value }).isWellFormed(), show(value));
    assert.ok(outputOf({ error: value }, policy).isWellFormed(), show(value));
  }
});

test("rules see the text inside odd values", () => {
  const rules = loadPolicy({ refusePatterns: ["forbidden"], refuseCommands: ["git reset --hard"] });
  for (const args of [
    new Map([["command", "git reset --hard"]]),
    { command: "git reset --hard # \ud800" },
    cyclic({ command: "git reset --hard", size: 1n }),
    { command: "git reset --hard", toJSON: () => ({}) },
    [new Set([Object("forbidden")])],
    new Error("forbidden"),
    { "\ud800": "forbidden", "\ud801": "fine", "\ufffd": "fine" },
  ]) {
    assert.equal(effectOf(args, rules), "refuse", show(args));
  }
});

test("arguments past a limit are refused, and those at it are not", () => {
  assert.equal(effectOf(nest(64, (inner) => [inner])), "allow");
  assert.equal(effectOf({ text: "x".repeat(4_000_000) }), "allow");
  for (const args of [
    nest(65, (inner) => [inner]),
    nest(1_000_000, (inner) => ({ inner })),
    nest(60, (inner) => [inner, inner]),
    nest(60, (inner) => ({ a: inner, b: inner }), 1n),
    { text: "x".repeat(40_000_000) },
    new Array(2 ** 32 - 1),
    new Uint8Array(40_000_000),
  ]) {
    assert.equal(effectOf(args), "refuse");
  }
});

test("an output past a limit is clipped, and keeps both its ends", () => {
  const text = `first${"🙂".repeat(20_000_000)}last`;
  assert.match(outputOf({ output: text }, policy), /^first[\s\S]{1,131072}last$/);
  assert.equal(outputOf({ output: text }, loadPolicy({ mode: "shadow" })), text);
  for (const output of [nest(60, (inner) => [inner, inner]), nest(1_000_000, (inner) => [inner]), { text }]) {
    assert.ok(outputOf({ output }, policy).length <= 131_072);
  }
});

test("an output is turned into natural JSON", () => {
  const output = cyclic({ big: 5n, map: new Map([["k", new Set([1])]]), when: new Date(0) });
  const expected = { big: "5", map: { k: [1] }, self: "[circular]", when: "1970-01-01T00:00:00.000Z" };
  assert.deepEqual(JSON.parse(outputOf({ output })), expected);
  assert.equal(outputOf({ output: "cut \ud83d" }), "cut \ufffd");
  assert.equal(outputOf({ output: "'a'\n\nb" }), "'a'\n\nb");
});

test("an Error is classified by its code, its cause, its status and its headers", () => {
  const refused = Object.assign(new Error("connect"), { code: "ECONNREFUSED" });
  const limited = Object.assign(new Error("no"), { status: 429, headers: new Headers({ "Retry-After": "7" }) });
  const nested = Object.assign(new Error("no"), { response: { status: 503, headers: { "retry-after": "2" } } });
  for (const error of [
    new TypeError("x", { cause: refused }),
    new AggregateError([refused], "x"),
    new DOMException("x", "TimeoutError"),
    runInNewContext('Object.assign(new Error("x"), { code: "ETIMEDOUT" })'),
    limited,
    nested,
  ]) {
    assert.equal(classify({ error }).category, "transient_retryable", show(error));
  }
  assert.equal(classify({ error: limited }).retryAfterMs, 7000);
});

test("an Error's stack and request stay out of the output", () => {
  const error = Object.assign(new Error("denied"), { config: { note: "private" }, headers: { cookie: "private" } });
  assert.match(outputOf({ error }), /denied/);
  assert.doesNotMatch(outputOf({ error }), /private|values\.test/);
});

test("a mistake by the program is a CurblineError with a path, and changes nothing", () => {
  const guard = createGuard();
  guard.record({ tool: "t" }, { output: "x" });
  const before = guard.state;
  for (const [code, path, act] of [
    ["unknown_field", "call.arguments", () => guard.decide({ tool: "t", arguments: {} })],
    ["missing_field", "call.tool", () => guard.decide({})],
    ["invalid_type", "call", () => guard.decide(undefined)],
    ["invalid_type", "call", () => guard.decide(throwing)],
    ["invalid_type", "call", () => guard.decide(revoked())],
    ["invalid_type", "call.nowMs", () => guard.decide({ tool: "t", nowMs: Number.NaN })],
    ["invalid_type", "call.turn", () => guard.decide({ tool: "t", turn: 1.5 })],
    ["invalid_type", "result", () => guard.record({ tool: "t" }, "text")],
    ["invalid_type", "result", () => guard.record({ tool: "t" }, new Error("thrown"))],
    ["invalid_type", "result", () => guard.record({ tool: "t" }, Promise.resolve({}))],
    ["invalid_type", "state", () => decide(policy, "AAAA", { tool: "t" })],
    ["invalid_type", "state", () => decide(policy, before.buffer, { tool: "t" })],
    ["invalid_type", "policy", () => decide({ preset: "strict" }, undefined, { tool: "t" })],
    ["invalid_type", "refusePatterns[0]", () => guard.setPolicy({ refusePatterns: [/sudo/] })],
    ["unknown_field", "options.allowTools", () => createGuard({ allowTools: [] })],
    ["unknown_field", "signing.runID", () => policy.signedWith({ key: "k", runID: "r" })],
    ["invalid_key", "key", () => policy.signedWith({ key: "" })],
  ]) {
    assert.throws(act, (error) => {
      assert.deepEqual([error instanceof CurblineError, error.code, error.path], [true, code, path]);
      return true;
    });
  }
  assert.equal(guard.state, before);
});
