// `check`, `audit` and `inspect`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createGuard, inspect, loadPolicy } from "curbline";
import { curbline, file, jsonLines } from "./support.mjs";

const source = { allowTools: ["bash"], budget: { tokens: 1000 } };
const key = "a-fake-signing-key-for-these-tests";

function played(policy) {
  const events = [];
  const guard = createGuard({ policy, onEvents: (more) => events.push(...more), now: () => 1000 });
  guard.record(
    { tool: "bash", args: { command: "make" }, scope: { mission: "m1" } },
    { exitCode: 2, output: "no \x1b[2Jrule" },
  );
  guard.decide({ tool: "mail", scope: { mission: "m2", workPackage: "w" } });
  guard.control({ type: "open_circuit", scope: { type: "component", id: "db" }, trigger: "drift" });
  return { events, state: guard.state };
}

const { events, state } = played(source);
const log = file("events.jsonl", jsonLines(events));
const blob = file("state", state);

test("check names every mistake with its line", () => {
  assert.deepEqual(curbline(["check", file("good.json", source)]), {
    status: 0,
    stdout: "✓ good.json is a valid policy\n",
    stderr: "",
  });
  const bad = '{\n  // "alowTools"\n  "alowTools": [],\n  "refusePatterns": [\n    "ok",\n    "("\n  ]\n}';
  const { status, stderr } = curbline(["check", file("bad.json", bad)]);
  assert.equal(status, 1);
  assert.match(stderr, /^error: bad\.json:3: .*did you mean `allowTools`/m);
  assert.match(stderr, /^error: bad\.json:6: refusePatterns\[1\]/m);
  assert.match(curbline(["check", file("syntax.json", '{\n\n"mode" "shadow"}')]).stderr, /syntax\.json:3: /);
  assert.match(curbline(["check", file("empty.json", "")]).stderr, /empty/);
  assert.equal(curbline(["replay", "--policy", "bad.json", "-"]).stderr, stderr);
});

test("audit verifies a log, and says what it cannot see without a state", () => {
  const alone = curbline(["audit", file("list.json", JSON.stringify(events, null, 2))]);
  assert.equal(alone.status, 0);
  assert.match(alone.stdout, new RegExp(`refusal[\\s\\S]*${events.length} events verified[\\s\\S]*Without --state`));
  assert.ok(!alone.stdout.includes("\x1b"));
  const anchored = curbline(["audit", log, "--state", blob, "--json"]);
  assert.deepEqual(JSON.parse(anchored.stdout), { ok: true, verified: events.length, anchored: true, events });
});

test("audit finds a changed, missing, reordered or cut-off event, whatever is listed", () => {
  const faults = {
    ":2: event_changed": events.with(1, { ...events[1], tool: "other" }),
    ":2: event_missing": events.toSpliced(1, 1),
    ":1: event_reordered": [events[1], events[0], ...events.slice(2)],
    ": log_cut_off": events.slice(0, -1),
  };
  for (const [fault, damaged] of Object.entries(faults)) {
    const { status, stderr } = curbline([
      "audit",
      file("x.jsonl", jsonLines(damaged)),
      "--state",
      blob,
      "--type",
      "note",
    ]);
    assert.equal(status, 1);
    assert.ok(stderr.includes(`x.jsonl${fault}`), stderr);
  }
  const torn = curbline(["audit", "--json", file("torn.jsonl", jsonLines(events).slice(0, -9))]);
  assert.deepEqual([torn.status, JSON.parse(torn.stdout).ok], [1, false]);
  for (const content of ["", "[]", '{"a":1}']) assert.equal(curbline(["audit", file("none", content)]).status, 1);
});

test("audit filters what it lists", () => {
  const listed = (...args) => JSON.parse(curbline(["audit", log, "--json", ...args]).stdout).events;
  const refusals = events.filter((event) => event.type === "refusal");
  assert.equal(refusals.length, 1);
  for (const filter of [
    ["--mission", "m2"],
    ["--work-package", "w"],
    ["--type", "refusal"],
  ]) {
    assert.deepEqual(listed(...filter), refusals);
  }
  assert.deepEqual(listed("--mission", "m1", "--type", "refusal"), []);
});

test("inspect shows a state, and refuses a damaged one", () => {
  const policy = file("policy.json", source);
  assert.deepEqual(
    JSON.parse(curbline(["inspect", blob, "--policy", policy, "--json"]).stdout),
    inspect(loadPolicy(source), state),
  );
  const { stdout } = curbline(["inspect", "-", "--policy", policy], { input: state });
  assert.match(stdout, /of 1,000[\s\S]*component db +high +drift[\s\S]*bash +0 +1/);
  assert.ok(!stdout.includes("\x1b"));
  for (const damaged of [state.slice(0, -1), new Uint8Array()]) {
    const result = curbline(["inspect", file("damaged", damaged)]);
    assert.deepEqual([result.status, result.stdout], [1, ""]);
    assert.match(result.stderr, /^error: damaged: /);
  }
});

test("a signed state opens with its key from a file or the environment, and with no other", () => {
  const signed = played(loadPolicy(source).signedWith({ key, runId: "run-1" }));
  const name = file("signed", signed.state);
  const keyFile = ["--key-file", file("key", `${key}\n`)];
  const env = { CURBLINE_KEY: key, CURBLINE_RUN_ID: "run-1" };
  assert.equal(curbline(["inspect", name, ...keyFile, "--run-id", "run-1"]).status, 0);
  assert.equal(curbline(["inspect", name], { env }).status, 0);
  assert.equal(curbline(["audit", file("signed.jsonl", jsonLines(signed.events)), "--state", name], { env }).status, 0);
  assert.equal(curbline(["inspect", name, ...keyFile, "--run-id", "run-2"]).status, 1);
  assert.equal(curbline(["inspect", name], { env: { ...env, CURBLINE_KEY: `${key}x` } }).status, 1);
});
