// The command on its own, with what the real Claude Code cannot be made to send.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { openGuard } from "curbline";
import { fileStore } from "curbline/stores/file";
import { CLI } from "./drivers/claude.mjs";
import { SECRET, times } from "./support.mjs";

const use = { session_id: "session", tool_name: "Bash", tool_input: { command: "ls" }, tool_use_id: "toolu_1" };
const pre = { ...use, hook_event_name: "PreToolUse" };
const post = { ...use, hook_event_name: "PostToolUse", tool_response: { stdout: SECRET, stderr: "" } };
const stop = { session_id: "session", hook_event_name: "Stop", stop_hook_active: false };

function sandbox(t) {
  const home = mkdtempSync(join(tmpdir(), "curbline-hook-"));
  t.after(() => rmSync(home, { recursive: true }));
  async function hook(input, ...flags) {
    const child = spawn(process.execPath, [CLI, "hook", "claude-code", ...flags], { cwd: home, env: { HOME: home } });
    child.stdin.on("error", () => {}).end(typeof input === "string" ? input : JSON.stringify(input));
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    return { code, stderr, output: stdout ? JSON.parse(stdout) : undefined };
  }
  return { home, hook, dir: join(home, ".local", "state", "curbline") };
}

test("a pass prints nothing, and an event that it does not know is reported", async (t) => {
  const { hook } = sandbox(t);
  for (const input of [pre, stop]) assert.deepEqual(await hook(input), { code: 0, stderr: "", output: undefined });
  const { code, output } = await hook({ session_id: "session", hook_event_name: "Notification" });
  assert.deepEqual([code, Object.keys(output)], [0, ["systemMessage"]]);
  assert.match(output.systemMessage, /`Notification`, which this hook does not guard/);
});

test("ids are never paths", async (t) => {
  const { home, hook } = sandbox(t);
  for (const id of ["../../outside", "..", join(home, "outside"), "a\0b", "x".repeat(5000)]) {
    const { output } = await hook({ ...post, session_id: id, agent_id: id.slice(0, 100) }, "--state-dir", "a/b");
    assert.equal(output.continue, undefined, JSON.stringify(output));
  }
  assert.deepEqual([readdirSync(home), readdirSync(join(home, "a"))], [["a"], ["b"]]);
});

test("parallel processes lose no result", async (t) => {
  const { hook, dir } = sandbox(t);
  await Promise.all(times(8, (n) => hook({ ...post, tool_use_id: `toolu_${n}`, tool_input: { command: `ls ${n}` } })));
  assert.equal((await (await openGuard({ store: fileStore(dir), runId: "session" })).inspect()).calls, 8);
});

test("an internal error blocks, with the reason, and lets a Stop end", async (t) => {
  const { home, hook } = sandbox(t);
  writeFileSync(join(home, "typo.json"), '{"alowTools": []}');
  for (const [flags, reason] of [
    [["--policy", "absent.json"], /absent\.json: no such file/],
    [["--policy", "typo.json"], /alowTools/],
    [["--state-dir", "typo.json"], /ENOTDIR|EEXIST/],
  ]) {
    const { hookSpecificOutput } = (await hook(pre, ...flags)).output;
    assert.equal(hookSpecificOutput.permissionDecision, "deny");
    assert.match(hookSpecificOutput.permissionDecisionReason, reason);
    for (const input of [post, stop]) {
      const { output } = await hook(input, ...flags);
      assert.deepEqual([output.continue, output.decision], [false, undefined]);
      assert.match(output.stopReason, reason);
      if (input === post) assert.deepEqual(output.hookSpecificOutput.updatedToolOutput, { stdout: "", stderr: "" });
    }
  }
});

test("a damaged state halts and is left as it is", async (t) => {
  const { hook, dir } = sandbox(t);
  await hook(post);
  writeFileSync(join(dir, "session", "state"), "damaged");
  for (const input of [pre, stop, pre]) assert.equal((await hook(input)).output.continue, false);
});

test("input that is no event, or a wrong flag, exits with 2, which blocks, except on Stop", async (t) => {
  const { hook } = sandbox(t);
  for (const input of ["", "{", "null", "{}"]) {
    const { code, stderr } = await hook(input);
    assert.equal(code, 2);
    assert.match(stderr, /not a hook event/);
  }
  const wrong = await hook(pre, "--polcy", "p.json");
  assert.equal(wrong.code, 2);
  assert.match(wrong.stderr, /did you mean `--policy`/);
  const { code, output } = await hook(stop, "--polcy", "p.json");
  assert.deepEqual([code, output.continue], [0, false]);
});

test("an event without a session or a tool is blocked, and the field is named", async (t) => {
  for (const field of ["session_id", "tool_name"]) {
    const { output } = await sandbox(t).hook({ ...pre, [field]: undefined });
    assert.equal(output.hookSpecificOutput.permissionDecision, "deny");
    assert.match(output.stopReason, new RegExp(`event has no \`${field}\``));
  }
});

test("the printed settings fail closed, and are not printed for a bad policy", async (t) => {
  const { hook } = sandbox(t);
  const { hooks } = (await hook("", "--print-settings", "--state-dir", "my state")).output;
  assert.equal(hooks.PreToolUse[0].hooks[0].onFailure, "block");
  assert.match(hooks.Stop[0].hooks[0].command, / hook claude-code --state-dir '\/.*\/my state'$/);
  const bad = await hook("", "--print-settings", "--policy", "absent.json");
  assert.deepEqual([bad.code, bad.output], [1, undefined]);
});

test("a policy is read as `check` reads it", async (t) => {
  const { home, hook } = sandbox(t);
  const reasonUnder = async (bytes) => {
    writeFileSync(join(home, "policy.json"), bytes);
    return (await hook(pre, "--policy", "policy.json")).output.hookSpecificOutput.permissionDecisionReason;
  };
  assert.match(await reasonUnder(Buffer.from('\ufeff{"refuseCommands": ["ls"],}', "utf16le")), /would run `ls`/);
  assert.match(await reasonUnder(Buffer.from('{"refusePatterns": ["café"]}', "latin1")), /line 1 is not valid UTF-8/);
  assert.equal((await hook(pre, "--policy", "-")).code, 2);
});

test("with only the tool hooks set up, calls in flight together are a turn, and a loop is halted", async (t) => {
  const { hook } = sandbox(t);
  const send = async (event, id) => (await hook({ ...event, tool_use_id: id })).output;
  const listed = { ...post, tool_response: { stdout: "a.txt", stderr: "" } };
  for (const event of [pre, listed]) {
    for (const id of ["a", "b", "c", "d"]) assert.equal(await send(event, id), undefined);
  }
  const seen = [];
  for (let n = 0; n < 6; n++) {
    const output = (await send(pre, `toolu_${n}`)) ?? (await send(listed, `toolu_${n}`));
    seen.push(
      output?.continue === false ? "halt" : (output?.hookSpecificOutput.permissionDecision ?? (output && "warn")),
    );
  }
  assert.deepEqual(seen, [undefined, "warn", "deny", "deny", "deny", "halt"]);
});

test("a secret outside a response's text blocks is masked too", async (t) => {
  const { hook } = sandbox(t);
  for (const tool_response of [
    [{ type: "resource", resource: { text: SECRET } }],
    { content: [{ type: "text", text: "found" }], structuredContent: { key: SECRET } },
  ]) {
    const { output } = await hook({ ...post, tool_name: "mcp__vault__get", tool_response });
    const masked = JSON.parse(JSON.stringify(tool_response).replace(SECRET, "[curbline:redacted]"));
    assert.deepEqual(output.hookSpecificOutput.updatedToolOutput, masked);
    const clean = JSON.parse(JSON.stringify(tool_response).replace(SECRET, "plain"));
    assert.equal((await hook({ ...post, tool_name: "mcp__vault__get", tool_response: clean })).output, undefined);
  }
});
