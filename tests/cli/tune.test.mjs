import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, openSync } from "node:fs";
import { test } from "node:test";
import { tune } from "curbline";
import { bash, command, curbline, file, healthy, jsonLines, looping, replayJson, scratch } from "./support.mjs";

const many = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const settingsOf = (policy) => JSON.parse(policy.replace(/\/\/.*/g, ""));
const step = (tool, args, output) => ({ call: { tool, args }, result: { output } });
const wandering = (calls) => ({ steps: many(calls, (at) => bash(`cat ${at}`, `text ${at}`)), success: false });

test("it tightens the limits that good runs never come near, and caps the calls", () => {
  const runs = many(50, (at) => (at % 5 === 0 ? wandering(10) : healthy(at)));
  const { policy, promised, heldOut, byDefault } = tune(runs, { falseStops: 0.1 });
  assert.equal(promised, true);
  assert.deepEqual(heldOut, { goodRuns: 40, goodRunsStopped: 0, failedCalls: 100, failedCallsSaved: 80 });
  assert.equal(byDefault.failedCallsSaved, 0);
  assert.deepEqual([settingsOf(policy).loops.sameResult, settingsOf(policy).budget], [2, { calls: 2 }]);
});

test("it loosens the limits for an agent that repeats itself, and its policy then lets that agent pass", () => {
  const log = file("repeats.jsonl", jsonLines(many(8, (at) => looping(at, 5))));
  const { status, stdout } = curbline(["tune", log, "--false-stops", "0.5"]);
  assert.equal(status, 0);
  assert.match(stdout, /^\/\/ Expect it to stop at most 50% .*\n.*stops 0 of 8 .*\n.*stops 8 of 8 /);
  const { runs } = replayJson(["--policy", file("tuned.json", stdout), log]);
  assert.deepEqual([runs.length, runs.filter((run) => run.firstStop !== null)], [8, []]);
});

test("with too few runs it says so, and keeps the default limits", () => {
  const { status, stdout, stderr } = curbline(["tune", file("few/a.jsonl", jsonLines(many(3, healthy))) && "few"]);
  assert.equal(status, 0);
  for (const text of [stdout, stderr])
    assert.match(text, /TOO FEW RUNS to promise 1%: that takes 300 .* there are 3\./);
  assert.match(stderr, /^warning: /);
  const cycle = many(14, (at) => bash(`cat ${at % 2}`, `text ${at % 2}`));
  const denied = many(9, (at) => bash(`ssh -p ${at} db`, "Permission denied", 255));
  const log = file("loops.jsonl", jsonLines([looping(1), { steps: cycle }, { steps: denied }]));
  const stops = (...args) => replayJson([...args, log]).runs.map((run) => run.firstStop);
  assert.deepEqual(stops("--policy", file("kept.json", { loops: settingsOf(stdout).loops })), stops());
});

test("it makes no promise when runs that were held back break it", () => {
  const runs = [...many(16, healthy), ...many(4, () => ({ ...wandering(30), success: null }))];
  const { policy, promised, heldOut } = tune(runs, { falseStops: 0.15 });
  assert.deepEqual([promised, heldOut.goodRunsStopped], [false, 4]);
  assert.match(policy, /^\/\/ NO PROMISE of 15%/);
});

test("it finds tools that poll and arguments that are only prose, and caps the tokens", () => {
  const steps = [
    { turn: { usage: { inputTokens: 900, outputTokens: 100 } } },
    ...["3/7", "3/7", "3/7", "done"].map((output) => step("job", { id: 1 }, output)),
    ...["to see it", "to see it again"].map((why) => step("page", { url: "a", why }, "the text of a")),
    ...["good morning to you", "see you at noon"].map((text) => step("send", { to: "ana", text }, "sent")),
  ];
  const { tools, budget } = settingsOf(tune(many(4, () => ({ steps }))).policy);
  assert.deepEqual(tools, { job: { polls: true }, page: { ignoreArgs: ["why"] } });
  assert.equal(budget.modelTokens, 3001);
});

test("a wrong share, a damaged line and a log with no good run are named", () => {
  const log = file("one.jsonl", jsonLines([healthy(1)]));
  const wrong = curbline(["tune", log, "--false-stops", "5%"]);
  assert.equal(wrong.status, 2);
  assert.match(wrong.stderr, /between 0 and 1/);
  const damaged = curbline(["tune", file("cut.jsonl", `${jsonLines([healthy(1)])}{"id": 2, "ste`)]);
  assert.equal(damaged.status, 1);
  assert.match(damaged.stderr, /cut\.jsonl:2/);
  const failed = curbline(["tune", file("failed.jsonl", jsonLines([wandering(3)]))]);
  assert.deepEqual([failed.status, failed.stdout], [1, ""]);
  assert.match(failed.stderr, /no good run/);
  assert.throws(() => tune([healthy(1)], { falseStops: 2 }), { code: "out_of_range" });
});

test("a bad step is named as `replay` names it, and the other runs are used", () => {
  const bad = { steps: [...healthy(2).steps, { call: { tol: "a" } }] };
  const log = file("step.jsonl", jsonLines([healthy(1), bad, healthy(3)]));
  const { status, stdout, stderr } = curbline(["tune", log]);
  assert.match(stderr, /^error: step\.jsonl:2: step 3: /);
  assert.ok(stderr.startsWith(curbline(["replay", log]).stderr));
  assert.deepEqual([status, stdout], [1, tune([healthy(1), healthy(3)]).policy]);
});

test("a full disk is told in one line", { skip: !existsSync("/dev/full") }, () => {
  const options = { cwd: scratch, stdio: ["ignore", openSync("/dev/full", "w"), "pipe"], encoding: "utf8" };
  for (const argument of [file("good.jsonl", jsonLines([healthy(1)])), "--help"]) {
    const { status, stderr } = spawnSync(process.execPath, [command, "tune", argument], options);
    assert.match(stderr, /^error: cannot write the output: .*\n$/);
    assert.equal(status, 1);
  }
});
