// Replays with the model's turns, of runs that lie in several files, and under two policies.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import zlib from "node:zlib";
import { needsShared, shared } from "../support/shared.mjs";
import { bash, curbline, file, healthy, jsonLines, looping, replayJson } from "./support.mjs";

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const causes = (run) => run.findings.map(({ step, phase, effect, rule }) => `${step} ${phase} ${effect} ${rule}`);
const policy = (name, content) => ["--policy", file(`${name}.policy.json`, content)];

/** One answer of Claude Code's, logged in two pieces, and its result. */
function claudeTurn(n, name, input, content) {
  const usage = (output_tokens) => ({ input_tokens: 10, cache_read_input_tokens: 80, output_tokens });
  const says = (block, tokens) => ({
    type: "assistant",
    cwd: "/home/u/app",
    message: { id: `m${n}`, content: [block], usage: usage(tokens) },
  });
  return [
    says({ type: "text", text: `Step ${n}.` }, 1),
    says({ type: "tool_use", id: `t${n}`, name, input }, 10),
    { type: "user", message: { content: [{ type: "tool_result", tool_use_id: `t${n}`, content }] } },
  ];
}
const claudeLog = (name, count, turn) => file(name, jsonLines(times(count, (n) => claudeTurn(n, ...turn(n))).flat()));

test("a budget ends a run at the turn that spends it, and the later turns are saved", () => {
  const log = claudeLog("spender.jsonl", 6, (n) => ["Read", { file_path: `f${n}` }, `file ${"abcdef"[n]}`]);
  const budget = policy("tokens", { budget: { modelTokens: 350 } });
  const [run] = replayJson([...budget, log]).runs;
  assert.deepEqual([run.firstStop, run.tokens, run.tokensSaved], [3, 600, 200]);
  assert.ok(causes(run).includes("3 turn halt budget.modelTokens"), causes(run).join());
  const { stdout } = curbline(["replay", ...budget, log]);
  assert.match(stdout, /halt +model {2}Step 3\.\n +budget_spent/);
  assert.match(stdout, /Stopping there saves 200 model tokens, of 600 model tokens\./);
});

test("Curbline's own turn steps are read, and their cost is added up", () => {
  const steps = times(4, (n) => [{ turn: { usage: { costUsd: 0.1 } } }, bash(`ls ${n}`, "abcd"[n])]).flat();
  const { runs, status } = replayJson([...policy("cost", { budget: { costUsd: 0.15 } }), file("own.json", { steps })]);
  assert.deepEqual([status, runs[0].firstStop, runs[0].costUsd, runs[0].costUsdSaved], [0, 1, 0.4, 0.2]);
});

test("a Claude Code transcript is judged with its tools' traits, as its hook would", () => {
  const polls = claudeLog("polls.jsonl", 8, () => ["BashOutput", { bash_id: "1" }, "<status>busy</status>"]);
  const renamed = claudeLog("renamed.jsonl", 8, (n) => [
    "Bash",
    { command: "echo same", description: "x".repeat(n + 1) },
    "same",
  ]);
  const [first, second] = replayJson([polls, renamed]).runs;
  assert.deepEqual([first.firstStop, second.firstStop], [null, 3]);
});

test("what Claude Code keeps beside its transcripts is passed over", () => {
  claudeLog("projects/app/s.jsonl", 1, () => ["Read", { file_path: "a" }, "a"]);
  file("projects/app/s/subagents/agent-a1.meta.json", { agentType: "Explore" });
  file("projects/app/s/tool-results/toolu_1.json", [{ type: "text", text: "long" }]);
  file("projects/app/sessions-index.json", { version: 1, entries: [] });
  const { status, stderr, runs } = replayJson(["projects"]);
  assert.deepEqual([status, stderr, runs.length], [0, "", 1]);
});

const item = (payload) => ({ type: "response_item", payload });
const script = (input) => item({ type: "custom_tool_call", name: "exec", call_id: "c", input });
const scriptOutput = item({
  type: "custom_tool_call_output",
  call_id: "c",
  output: "Script completed\nWall time 0.9 seconds\nOutput:\n",
});
const noPush = () => policy("push", { refuseCommands: ["git push"] });

test("Codex's code mode gives the calls that its scripts made, noted or only spelled out", () => {
  const command = { type: "CommandExecution", id: "exec-1", command: ["/bin/bash", "-c", "git push"], exit_code: 0 };
  const noted = [
    script("await tools.exec_command({ cmd })"),
    { type: "event_msg", payload: { type: "item_completed", item: command } },
    scriptOutput,
  ];
  const spelled = [script('text((await tools.exec_command({cmd: "git push", workdir})).output)'), scriptOutput];
  for (const lines of [noted, spelled]) {
    const [run] = replayJson([...noPush(), file("code-mode.jsonl", jsonLines(lines))]).runs;
    assert.deepEqual([run.calls, run.firstStop, run.findings[0].tool], [1, 0, "exec_command"]);
  }
});

test("a rollout packed with zstd is read, or the error names the Node that can", () => {
  const text = jsonLines([script('await tools.exec_command({cmd: "ls"})'), scriptOutput]);
  const packed = zlib.zstdCompressSync?.(text) ?? Uint8Array.of(0x28, 0xb5, 0x2f, 0xfd);
  const { runs, stderr } = replayJson([file("rollout.jsonl.zst", packed)]);
  if (zlib.zstdCompressSync) assert.deepEqual([stderr, runs[0].calls], ["", 1]);
  else assert.match(stderr, /Node 22\.15/);
});

test("an OpenHands conversation with one file an event is one run, in the order of their numbers", () => {
  for (let n = 0; n < 12; n += 2) {
    file(
      `talk/events/${n}.json`,
      JSON.stringify(
        { id: n, source: "agent", action: "run", args: { command: n < 10 ? `ls ${n}` : "git push" } },
        null,
        2,
      ),
    );
    file(`talk/events/${n + 1}.json`, { id: n + 1, cause: n, observation: "run", content: `${n} files`, extras: {} });
  }
  const { runs, stderr } = replayJson([...noPush(), "talk"]);
  assert.deepEqual([stderr, runs.map(({ calls, firstStop }) => [calls, firstStop])], ["", [[6, 5]]]);
});

test("ATIF's sub-agents are followed, in the document and beside it, but not out of its folder", () => {
  const trajectory = (command, refs, rest) => {
    const tool_calls = [{ tool_call_id: command, function_name: "bash", arguments: { command } }];
    const observation = { results: [{ content: command, subagent_trajectory_ref: refs }] };
    return { schema_version: "ATIF-v1.7", steps: [{ step_id: 1, source: "agent", tool_calls, observation }], ...rest };
  };
  const refs = [{ trajectory_id: "in" }, { trajectory_path: "sub.json" }, { trajectory_path: "../outside.json" }];
  file("outside.json", trajectory("whoami"));
  file(
    "atif/main.json",
    trajectory("ls", refs, { subagent_trajectories: [trajectory("pwd", [], { trajectory_id: "in" })] }),
  );
  file("atif/sub.json", trajectory("git push", [{ trajectory_path: "sub.json" }]));
  const { runs } = replayJson([...noPush(), "atif"]);
  assert.deepEqual(
    runs.map(({ calls, firstStop }) => [calls, firstStop]),
    [[3, 2]],
  );
});

test("two policies on the same logs give the verdicts that change", () => {
  const log = file(
    "three.jsonl",
    jsonLines([healthy("calm"), looping("stuck", 4), { id: "pushes", steps: [bash("ls"), bash("git push")] }]),
  );
  const compare = ["--compare", file("new.policy.json", { loops: false, askCommands: ["git push"] })];
  const [calm, stuck, pushes] = replayJson([...compare, log]).runs;
  assert.deepEqual(calm.compared, { firstWarn: null, firstStop: null, changes: [] });
  assert.deepEqual([stuck.firstStop, stuck.compared.firstStop], [3, null]);
  assert.deepEqual(
    pushes.compared.changes.map(({ step, from, to }) => [step, from.effect, to.effect]),
    [[2, "allow", "ask"]],
  );
  const { stdout } = curbline(["replay", ...compare, log]);
  assert.match(stdout, /2 {2}bash {2}git push\n +allow → ask \(askCommands\)/);
  assert.match(stdout, /3 runs: verdicts change in 2; 1 newly stopped, 1 no longer stopped/);
  assert.doesNotMatch(stdout, /calm/);
});

test("the tokens of a real rollout add up to Codex's own total", needsShared(), () => {
  const path = join(shared, "logs/codex-rollout-pomodoro.jsonl");
  const totals = [...readFileSync(path, "utf8").matchAll(/"total_token_usage":\{[^}]*"total_tokens":(\d+)/g)];
  assert.equal(replayJson([path]).runs[0].tokens, Number(totals.at(-1)[1]));
});
