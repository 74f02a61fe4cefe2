// Each limit is tried at ten times its size, in a process of its own with a cap on memory. The
// caps on time are only there to end a hang.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

const MIB = 1024 * 1024;
/** 128 MiB, which is all that a Cloudflare Worker has. */
const WASM_PAGES = 2048;

function outcome(expression) {
  const script = `
    import { createGuard, loadPolicy } from "curbline";
    const guard = createGuard({ policy: { refuseCommands: ["rm -rf"], refusePatterns: ["sudo"], stop: { checks: ["pytest"] } } });
    const nested = (levels) => Array.from({ length: levels }).reduce((inner) => [inner], 0);
    const shell = (command) => guard.decide({ tool: "bash", args: { command } }).verdict.code;
    try { console.log(${expression}); } catch (error) { console.log(error.code); }
    console.log(shell("ls"));`;
  const flags = ["--max-old-space-size=512", `--wasm-max-mem-pages=${WASM_PAGES}`, "--input-type=module"];
  const printed = execFileSync(process.execPath, [...flags, "--eval", script], { encoding: "utf8", timeout: 120_000 });
  const [answer, next] = printed.trim().split("\n");
  assert.equal(next, "ok", "the next call works");
  return answer;
}

const clipped = (output) =>
  `Buffer.byteLength(guard.record({ tool: "t" }, { output: ${output} }).output) <= ${MIB / 8}`;

for (const [name, expression, expected] of [
  ["the size of arguments", `shell("x".repeat(${40 * MIB}))`, "args_too_large"],
  ["the depth of arguments", "shell(nested(640))", "args_too_large"],
  ["the objects in arguments", "shell(Array.from({ length: 500_000 }, () => ({ a: 1 })))", "args_too_large"],
  ["the depth of a shell line", 'shell("echo $(".repeat(480) + "rm -rf x" + ")".repeat(480))', "command_refused"],
  ["the words of a shell line", 'shell("a; ".repeat(1_000_000) + "rm -rf x")', "command_refused"],
  ["the size of an output", clipped(`"a line\\n".repeat(${12 * MIB})`), "true"],
  ["the depth of an output", clipped("nested(640)"), "true"],
  ["the size of a policy", `loadPolicy({ allowTools: ["x".repeat(${2.5 * MIB})] })`, "too_large"],
  ["the size of a pattern", 'loadPolicy({ refusePatterns: ["x".repeat(41_000)] })', "too_large"],
  [
    "the number of patterns",
    'loadPolicy({ refusePatterns: Array.from({ length: 2000 }, (_, n) => "a" + n) })',
    "too_large",
  ],
  [
    "the size of a stop message",
    `guard.checkStop({ last_assistant_message: "x".repeat(${10 * MIB}) }).verdict.effect`,
    "refuse",
  ],
  ["the size of evidence", `guard.control({ type: "note", data: "x".repeat(${MIB}) })`, "too_large"],
]) {
  test(`ten times the limit on ${name}`, () => assert.equal(outcome(expression), expected));
}
