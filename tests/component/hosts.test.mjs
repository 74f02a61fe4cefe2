import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { loadPolicy, verifyEvents } from "curbline";
import { cargo, componentPath, program, root } from "../support/wasmtime.mjs";

const run = (file, args, env) =>
  execFileSync(file, args, { cwd: root, encoding: "utf8", stdio: "pipe", env: { ...process.env, ...env } });

function python([script, ...args], env) {
  const interpreter = `${root}.tools/python/bin/python`;
  if (!existsSync(interpreter)) run("python3", ["-m", "venv", ".tools/python"]);
  run(interpreter, ["-m", "pip", "install", "--quiet", "-r", "examples/python-host/requirements.txt"]);
  return run(interpreter, [script, componentPath, ...args], env);
}

function assertRefusesThenHaltsTheLoop(printed) {
  const [first, ...rest] = printed.toLowerCase().replaceAll("effect::", "").trim().split("\n");
  assert.match(first, /^git reset --hard: refuse /);
  assert.match(rest.map((line) => line.split(" ")[1]).join(" "), /^(allow )+(warn )+(refuse )+halt$/);
}

test("the Rust host guards a run", () => {
  assertRefusesThenHaltsTheLoop(run(program("curbline-wasmtime-host"), [componentPath]));
});

test("the Python host guards a run, and the log that it stores verifies", () => {
  const file = `${root}target/tmp/python-events.jsonl`;
  assertRefusesThenHaltsTheLoop(python(["examples/python-host/main.py", file]));
  const log = readFileSync(file, "utf8").trim().split("\n").map(JSON.parse);
  assert.ok(log.some((event) => event.rule === "refuseCommands"));
  assert.deepEqual(verifyEvents(loadPolicy(), undefined, log), { ok: true, anchored: false, verified: log.length });
});

test("the component imports nothing, and the Rust host survives its traps", () => {
  assert.match(cargo("test", "--test", "host"), /test result: ok\. [1-9]/);
});

test("the Python host survives traps", () => {
  python(["tests/component/python_limits.py"], { PYTHONPATH: "examples/python-host" });
});
