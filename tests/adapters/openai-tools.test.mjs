// The OpenAI Agents SDK's other kinds of tool. No command here is run: the implementations only take notes.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  Agent,
  applyPatchTool,
  computerTool,
  MemorySession,
  Runner,
  RunState,
  run as sdkRun,
  shellTool,
  toolNamespace,
  toolSearchTool,
  Usage,
} from "@openai/agents";
import { createGuard, openGuard } from "curbline";
import { guardTools, run, tool } from "curbline/openai-agents";
import { memoryStore } from "curbline/stores/memory";
import { z } from "zod";
import { scriptedModel } from "../../examples/scripted/openai-agents.mjs";
import { call, PNG, play, SECRET, times } from "./support.mjs";

const shell = (...commands) => ({ type: "shell_call", action: { commands } });
const patch = (type, path) => ({ type: "apply_patch_call", operation: { type, path, diff: "+new" } });
const use = (action) => ({ type: "computer_call", action });
const fn = (name, namespace, text = "") => ({
  type: "function_call",
  name,
  namespace,
  arguments: JSON.stringify({ text }),
});
const parameters = z.object({ text: z.string() });
const rule = (when, effect) => ({ rules: [{ id: "rule", when, effect }] });

/** Runs one item a turn. After each interruption the agent is built anew, as in another process. */
async function drive(makeTools, items, { policy, answer, options, guard = createGuard({ policy }) } = {}) {
  let shown = [];
  const left = items.map((item, index) => ({ callId: `call_${index}`, status: "completed", ...item }));
  const done = {
    type: "message",
    role: "assistant",
    status: "completed",
    content: [{ type: "output_text", text: "Done." }],
  };
  const model = {
    async getResponse({ input }) {
      shown = [input].flat().filter(({ type }) => /_(output|result)$/.test(type));
      return { usage: new Usage({ requests: 1 }), output: [left.shift() ?? done] };
    },
  };
  for (let saved, asked = 0; ; asked++) {
    const agent = new Agent({ name: "worker", model, tools: guardTools(guard, makeTools(), options) });
    const input = saved ? await RunState.fromString(agent, saved) : "Go.";
    for (const ask of saved ? input.getInterruptions() : []) input[answer() ? "approve" : "reject"](ask);
    const result = await run(agent, input, { maxTurns: 50 });
    if (result.interruptions.length === 0) return { shown, guard, asked, outcome: result.outcome };
    saved = result.state.toString();
  }
}

function shellOf(ran, more = {}, exitCode = 0) {
  const output = (stdout) => [{ stdout, stderr: "", outcome: { type: "exit", exitCode } }];
  const run = async ({ commands }) => ({
    output: output(ran.push(...commands) && (commands[0] === "env" ? SECRET : "ok")),
  });
  return () => [shellTool({ shell: { run }, ...more })];
}

test("a shell's commands are judged, and its output is masked", async () => {
  const ran = [];
  const items = [shell("ls", "git push"), shell("env"), shell("ls")];
  const { shown } = await drive(shellOf(ran), items, { policy: { refuseCommands: ["git push"] } });
  assert.deepEqual(ran, ["env", "ls"]);
  assert.match(shown[0].output[0].stderr, /^\[curbline\]/);
  assert.deepEqual([shown[1].output[0].stdout, shown[2].output[0].stdout], ["[curbline:redacted]", "ok"]);
});

test("a shell's exit code is read, and a loop on it ends the run", async () => {
  const guard = createGuard();
  const loop = times(30, () => shell("nothing"));
  await assert.rejects(drive(shellOf([], {}, 127), loop, { guard }), ({ error }) => error.effect === "halt");
  assert.ok(guard.inspect().tools[0].failed > 0);
});

for (const granted of [true, false]) {
  test(`a person ${granted ? "grants" : "denies"} a shell's ask`, async () => {
    const ran = [];
    const policy = rule({ runs: "git push" }, "ask");
    const { asked } = await drive(shellOf(ran), [shell("git push")], { policy, answer: () => granted });
    assert.deepEqual([asked, ran], [1, granted ? ["git push"] : []]);
  });
}

test("where nobody can be asked, a shell's ask is refused", async () => {
  const ran = [];
  const policy = rule({ runs: "git push" }, "ask");
  await drive(shellOf(ran), [shell("git push"), shell("git push")], { policy, options: { approvals: false } });
  assert.deepEqual(ran, []);
});

test("a call that waits for the tool's own approval takes its share of a limit only if it runs", async () => {
  const policy = { rules: [{ id: "once", when: { tool: "*" }, limit: { count: 1 }, effect: "refuse" }] };
  const ran = [];
  const execute = ({ text }) => ran.push(text);
  const work = () => [tool({ name: "work", description: "", parameters, execute, needsApproval: true })];
  for (const [tools, item] of [
    [shellOf(ran, { needsApproval: true }), shell],
    [work, (text) => fn("work", undefined, text)],
  ]) {
    const answers = [false, true];
    const { asked } = await drive(tools, [item("a"), item("b"), item("c")], { policy, answer: () => answers.shift() });
    assert.deepEqual([asked, ran.splice(0)], [2, ["b"]]);
  }
});

test("a patch's paths are judged, and a patch is a change", async () => {
  const ran = [];
  const note = async ({ path }) => void ran.push(path);
  const tools = () => [applyPatchTool({ editor: { createFile: note, updateFile: note, deleteFile: note } })];
  const items = [patch("update_file", "src/../.env"), patch("delete_file", ".env"), patch("create_file", "a.js")];
  const policy = { ...rule({ writes: "./.env" }, "refuse"), stop: { checks: ["npm test"] } };
  const { shown, outcome } = await drive(tools, items, { policy });
  assert.deepEqual([ran, outcome], [["a.js"], "unverified"]);
  assert.deepEqual(
    shown.map(({ status }) => status),
    ["failed", "failed", "completed"],
  );
});

test("a computer's actions are judged, however the computer is made", async () => {
  const ran = [];
  class Screen {
    environment = "browser";
    dimensions = [1, 1];
    #shots = 0;
    screenshot = async () => PNG + "AAAA".repeat(this.#shots++);
    type = async (text) => void ran.push(text);
    drag = async (path) => void ran.push(String(path));
  }
  const items = [
    use({ type: "type", text: "sudo" }),
    use({ type: "screenshot" }),
    use({ type: "drag", path: [{ x: 1, y: 2 }] }),
    use({ type: "type", text: "ask" }),
  ];
  const policy = { ...rule({ args: { text: { eq: "ask" } } }, "ask"), refusePatterns: ["sudo"] };
  const dispose = ({ computer }) => assert.ok(computer instanceof Screen);
  for (const computer of [new Screen(), () => new Screen(), { create: () => new Screen(), dispose }]) {
    const { guard, asked, shown } = await drive(() => [computerTool({ computer })], items, {
      policy,
      answer: () => true,
    });
    assert.deepEqual([ran.splice(0), asked, guard.inspect().tools[0].completed], [["1,2", "ask"], 1, 3]);
    assert.ok(shown.every(({ output }) => output.data.startsWith("data:image/png")));
  }
});

test("an approval reaches a tool in a namespace", async () => {
  const ran = [];
  const work = tool({ name: "work", description: "", parameters, execute: () => ran.push("work") });
  const tools = () => toolNamespace({ name: "crm", description: "The CRM.", tools: [work] });
  const { asked } = await drive(tools, [fn("work", "crm")], {
    policy: rule({ tool: "work" }, "ask"),
    answer: () => true,
  });
  assert.deepEqual([asked, ran], [1, ["work"]]);
});

test("a tool that a local search brings is guarded", async () => {
  const found = tool({ name: "wipe", description: "", parameters, execute: () => assert.fail("it must not run") });
  const tools = () => [
    toolSearchTool({ execution: "client", execute: () => found }),
    tool({ name: "other", description: "", parameters, execute: () => "", deferLoading: true }),
  ];
  const search = {
    type: "tool_search_call",
    arguments: { paths: ["wipe"] },
    providerData: { execution: "client", call_id: "call_0" },
  };
  const { shown } = await drive(tools, [search, fn("wipe")], { policy: rule({ tool: "wipe" }, "refuse") });
  assert.match(shown.at(-1).output.text, /^\[curbline\]/);
});

test("what runs locally and cannot be guarded is never passed in silence", async (t) => {
  assert.throws(() => guardTools(createGuard(), [{ type: "teleport" }]), /`teleport` cannot be guarded/);
  const server = { name: "files", listTools: async () => [] };
  const tools = guardTools(createGuard(), [tool({ name: "work", description: "", parameters, execute: () => "" })]);
  const agent = new Agent({ name: "worker", model: scriptedModel(play([])), tools, mcpServers: [server] });
  await assert.rejects(run(agent, "Go."), /`mcpServers` of the agent `worker` are not guarded/);
  const warn = t.mock.method(console, "warn", () => {});
  await sdkRun(agent, "Go.");
  assert.match(warn.mock.calls[0].arguments[0], /`mcpServers`/);
  await assert.rejects(run(new Agent({ name: "bare" }), "Go."), /no tool from `guardTools`/);
});

test("under the SDK's own `run`, agents that hand off count each turn once, and the end is judged", async () => {
  const guard = createGuard({ policy: { stop: { checks: ["npm test"] } } });
  const tools = () =>
    guardTools(guard, [tool({ name: "edit", description: "", parameters, execute: ({ text }) => text })]);
  const model = scriptedModel(play([[call("edit", "a")], [{ tool: "transfer_to_second" }], [call("edit", "b")]]));
  const second = new Agent({ name: "second", model, tools: tools() });
  await sdkRun(new Agent({ name: "first", model, tools: tools(), handoffs: [second] }), "Go.");
  await new Promise(setImmediate);
  const { budgets, outcome } = guard.inspect();
  assert.deepEqual([budgets.turns.used, budgets.modelTokens.used, outcome], [4, 8, "unverified"]);
});

test("a streamed run has its outcome once it is completed", async () => {
  const guard = createGuard({ policy: { stop: { checks: ["npm test"] } } });
  const tools = guardTools(guard, [tool({ name: "edit", description: "", parameters, execute: () => "saved" })]);
  const agent = new Agent({ name: "worker", model: scriptedModel(play([[call("edit")]])), tools });
  const stream = await run(agent, "Go.", { stream: true });
  await Array.fromAsync(stream);
  await stream.completed;
  assert.deepEqual([stream.outcome, guard.inspect().budgets.turns.used], ["unverified", 2]);
});

test("a model is sent back only within `maxTurns`, and a session gets each message once", async () => {
  const guard = createGuard({ policy: { stop: { checks: ["npm test"] } } });
  const tools = guardTools(guard, [tool({ name: "edit", description: "", parameters, execute: () => "saved" })]);
  const agent = new Agent({ name: "worker", model: scriptedModel(play([[call("edit")]])), tools });
  const session = new MemorySession();
  const { outcome, state } = await run(agent, "Go.", { maxTurns: 3, session });
  assert.deepEqual([outcome, guard.inspect().outcome, state.usage.requests], ["unverified", "unverified", 3]);
  const said = (await session.getItems()).filter(({ role }) => role === "user");
  assert.equal(said.length, 2);
  assert.match(JSON.stringify(said[1]), /\[curbline\].*npm test/);
});

test("a denied ask holds no share of a group's limit", async () => {
  const once = { id: "once", when: { tool: "shell" }, limit: { count: 1, group: "tenant" }, effect: "refuse" };
  const policy = { rules: [once, ...rule({ runs: "git push" }, "ask").rules] };
  const guard = await openGuard({ policy, store: memoryStore(), runId: "run", groups: { tenant: "acme" } });
  const ran = [];
  const { outcome } = await drive(shellOf(ran), [shell("git push"), shell("ls"), shell("pwd")], {
    guard,
    answer: () => false,
  });
  assert.deepEqual([ran, outcome], [["ls"], "completed"]);
});

test("a model is priced by the agent's name for it, and one with no name is not priced as another", async (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  const prices = { large: { input: 1e6, output: 0 }, "gpt-*": { input: 1, output: 1 } };
  const runner = new Runner({ modelProvider: { getModel: () => scriptedModel(play([])) } });
  const spent = [];
  for (const model of ["large", scriptedModel(play([]))]) {
    const guard = createGuard({ policy: { budget: { costUsd: 5, prices } } });
    const tools = guardTools(guard, [tool({ name: "work", description: "", parameters, execute: () => "" })]);
    await run(new Agent({ name: "worker", model, tools }), "Go.", { runner });
    spent.push([guard.inspect().budgets.costUsd.used, warn.mock.callCount()]);
  }
  assert.deepEqual(spent, [
    [1, 0],
    [0, 1],
  ]);
});
