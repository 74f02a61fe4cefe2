// What Node's own `fetch` and `child_process` return and throw, as a wrapped function meets it.
import assert from "node:assert/strict";
import { exec, execFileSync, execSync, spawnSync } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { classify, createGuard } from "curbline";

/** Runs `work` as a tool, and gives its ending with the failure that the guard saw. */
async function wrapped(work, options = {}) {
  let failure;
  const onVerdict = (verdict) => (failure = verdict.failure);
  const tool = createGuard().wrap("tool", work, { onVerdict, ...options });
  const [ending] = await Promise.allSettled([tool()]);
  return { ...ending, failure };
}

test("a Response is read by its status and headers, and its body is left for the caller", async () => {
  const busy = new Response("busy", { status: 503, headers: { "retry-after": "7", "set-cookie": "id=1" } });
  const { value, failure } = await wrapped(() => busy);
  assert.deepEqual([failure.category, failure.retryAfterMs], ["transient_retryable", 7000]);
  assert.equal(value, busy);
  assert.equal(await value.text(), "busy");
  assert.equal(classify({ status: "completed", output: new Response("", { status: 404 }) }).reason, "not_found");
  assert.equal((await wrapped(() => new Response("fine"))).failure, undefined);
});

test("a client's error keeps its rate-limit headers", () => {
  const headers = new Headers({ "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1800003600" });
  const error = Object.assign(new Error("Forbidden"), { status: 403, response: { status: 403, headers } });
  assert.equal(classify({ error }, { tool: "github", nowMs: 1_800_000_000_000 }).retryAfterMs, 3_600_000);
});

test("a process's error is read by its exit code and its command", async () => {
  const search = "grep zzz /dev/null";
  for (const work of [
    () => execSync(search),
    () => execFileSync("grep", ["zzz", "/dev/null"]),
    () => promisify(exec)(search),
  ]) {
    const { status, failure } = await wrapped(work);
    assert.deepEqual([status, failure], ["rejected", undefined]);
  }
  const missing = await wrapped(() => execSync("no-such-program", { stdio: "pipe" }));
  assert.equal(missing.failure.reason, "command_not_found");
  const late = await wrapped(() => promisify(exec)("exec sleep 5", { timeout: 20 }));
  assert.deepEqual([late.failure.reason, late.failure.outcomeUnknown], ["timeout", true]);
  assert.equal((await wrapped(() => spawnSync("false", { encoding: "utf8" }))).failure.reason, "tool_error");
});

test("the model is shown what a failed process printed", async () => {
  const tool = createGuard().wrap("tests", () => execSync("echo $((1 + 1)) failed; exit 1"));
  assert.match(await tool.forModel(), /^2 failed$/m);
});
