import assert from "node:assert/strict";
import { test } from "node:test";
import * as sdk from "ai";
import { generateText, isStepCount, streamText, ToolLoopAgent, tool } from "ai";
import { CurblineRefusal, createGuard } from "curbline";
import { guardTools } from "curbline/ai";
import { z } from "zod";
import { scriptedModel } from "../../examples/scripted/ai.mjs";
import { keepsTheContract } from "./contract.mjs";
import { aiChat } from "./drivers/ai.mjs";
import { keepsRuns } from "./runs.mjs";
import { call, PNG, play, SECRET, times } from "./support.mjs";

keepsTheContract("generateText", aiChat);
keepsTheContract("streamText", (setup) => aiChat(setup, true));
const sendsBack = "experimental_createSteering" in sdk;
keepsRuns("generateText", aiChat, { sendsBack });
keepsRuns("streamText", (setup) => aiChat(setup, true), { sendsBack });

const inputSchema = z.object({ text: z.string() });
const loop = times(30, () => [call("work")]);

async function drive(work, turns, { policy, options, settings } = {}) {
  const guard = createGuard({ policy });
  const script = play(turns);
  const guarded = guardTools(guard, { work: tool({ inputSchema, ...work }) }, options);
  const result = await generateText({ model: scriptedModel(script), prompt: "Go.", ...guarded, ...settings });
  return { guard, result, guarded, ...script };
}

test("a streaming tool still streams, and only its last value is recorded and shown", async () => {
  const guard = createGuard();
  const script = play([[call("work")]]);
  const work = tool({
    inputSchema,
    async *execute() {
      yield { stage: "started" };
      yield { stage: "finished", token: SECRET };
    },
  });
  const { stream } = streamText({ model: scriptedModel(script), prompt: "Go.", ...guardTools(guard, { work }) });
  const results = (await Array.fromAsync(stream)).filter(({ type }) => type === "tool-result");
  assert.deepEqual([results[0].preliminary, results[0].output], [true, { stage: "started" }]);
  assert.equal(results.at(-1).output.stage, "finished");
  assert.doesNotMatch(JSON.stringify(results.at(-1)) + script.shown[0], /FAKE/);
  assert.equal(guard.inspect().calls, 1);
});

test("a plain function that returns a stream streams too", async () => {
  async function* parts() {
    yield "started";
    yield "finished";
  }
  const work = tool({ inputSchema, execute: () => parts() });
  const model = scriptedModel(play([[call("work")]]));
  const { stream } = streamText({ model, prompt: "Go.", ...guardTools(createGuard(), { work }) });
  const results = (await Array.fromAsync(stream)).filter(({ type }) => type === "tool-result");
  assert.deepEqual([results[0].output, results.at(-1).output], ["started", "finished"]);
});

test("a streaming tool that throws is a failure", async () => {
  async function* execute() {
    yield "started";
    throw new Error("ECONNRESET");
  }
  const { shown } = await drive({ execute }, [[call("work")]]);
  assert.match(shown[0], /ECONNRESET.*\[curbline\]/s);
});

test("the program gets the tool's own value, even under a warning, and a refusal as an error", async () => {
  const value = { at: new Date(0), rows: [] };
  const { result, raw } = await drive({ execute: () => value }, loop);
  assert.ok(result.steps.flatMap((step) => step.toolResults).every(({ output }) => output === value));
  assert.deepEqual(raw[0], [{ type: "json", value: { at: "1970-01-01T00:00:00.000Z", rows: [] } }]);
  const { error } = result.steps.at(-1).content.at(-1);
  assert.ok(error instanceof CurblineRefusal);
  assert.equal(error.verdict.effect, "halt");
});

test("images survive masking, and new images under the same words are no loop", async () => {
  let shots = 0;
  const image = (n) => ({ type: "file", mediaType: "image/png", data: { type: "data", data: PNG + "AAAA".repeat(n) } });
  const work = {
    execute: () => shots++,
    toModelOutput: ({ output }) => ({
      type: "content",
      value: [{ type: "text", text: `key ${SECRET}` }, image(output)],
    }),
  };
  const { result, raw, shown } = await drive(work, loop.slice(0, 12));
  assert.equal(result.text, "Done.");
  assert.deepEqual(raw[0][0].value[1].data, image(0).data);
  assert.doesNotMatch(shown.join(), /FAKE|\[curbline\]|\[media/);
});

test("a stored result is masked when it is shown again", async () => {
  const work = tool({
    inputSchema,
    execute: () => 1,
    toModelOutput: ({ output }) => ({ type: "text", value: output }),
  });
  const { tools } = guardTools(createGuard(), { work });
  const view = await tools.work.toModelOutput({ toolCallId: "old", input: {}, output: `key ${SECRET}` });
  assert.match(view.value, /^key (?!.*FAKE)/);
});

for (const [kind, turn] of Object.entries({ "invalid input": { tool: "work" }, "an unknown tool": call("nothing") })) {
  test(`a loop on ${kind} is halted`, async () => {
    const { result } = await drive(
      { execute: () => "ok" },
      times(30, () => [turn]),
    );
    assert.ok(result.steps.length < 15);
  });
}

test("a loop is seen through a pruned history with a repeated reminder", async () => {
  const prepareStep = () => ({ messages: [{ role: "user", content: "Keep going." }] });
  const { result } = await drive({ execute: () => "the same" }, loop, { settings: { prepareStep } });
  assert.ok(result.steps.length < 15);
});

test("the user's own stop conditions and approval rules hold", async () => {
  const execute = () => assert.fail("it must not run");
  const limited = await drive({ execute: () => "ok" }, loop, { options: { stopWhen: [isStepCount(2)] } });
  assert.equal(limited.result.steps.length, 2);
  for (const [work, toolApproval] of [
    [{ execute, needsApproval: true }],
    [{ execute }, { work: "user-approval" }],
    [{ execute }, { work: ({ text }) => text === "" && "user-approval" }],
    [{ execute }, () => "user-approval"],
  ]) {
    const { result } = await drive(work, loop, { options: { toolApproval } });
    assert.equal(result.content.at(-1).type, "tool-approval-request");
  }
});

test("an ask is refused without an approval step, and an automatic approval does not answer it", async () => {
  const policy = { tools: { work: { idempotent: false } } };
  for (const setup of [{ options: { approvals: false } }, { settings: { toolApproval: () => "approved" } }]) {
    let runs = 0;
    const execute = () => Promise.reject(new Error(`timed out ${++runs}`));
    const { result, shown } = await drive({ execute }, loop.slice(0, 2), { policy, ...setup });
    assert.deepEqual([result.text, runs], ["Done.", 1]);
    assert.match(shown[1], /^\[curbline\]/);
  }
});

test("a tool that runs on the client is gated", async () => {
  const { raw } = await drive({}, [[call("work", "sudo")]], { policy: { refusePatterns: ["sudo"] } });
  assert.equal(raw[0][0].type, "execution-denied");
});

test("describe supplies an exit code", async () => {
  const options = { describe: ({ code }) => ({ exitCode: code }) };
  const { shown } = await drive({ execute: () => ({ code: 127 }) }, [[call("work")]], { options });
  assert.match(shown[0], /^\{"code":127\}\n\n\[curbline\]/);
});

test("one ToolLoopAgent serves prompt after prompt", async () => {
  const work = tool({ inputSchema, execute: () => "the same" });
  const agent = new ToolLoopAgent({
    model: scriptedModel(() => [call("work")]),
    ...guardTools(createGuard(), { work }),
  });
  const [first, second] = [await agent.generate({ prompt: "Go." }), await agent.generate({ prompt: "Go." })];
  assert.ok(first.steps.length > 3);
  assert.equal(second.steps.length, first.steps.length);
});

for (const [name, generate] of Object.entries({ generateText, streamText })) {
  async function prompts(turns, count) {
    const script = play(turns);
    const guarded = guardTools(createGuard(), { work: tool({ inputSchema, execute: () => "the same" }) });
    const texts = [];
    while (texts.length < count) {
      texts.push(await (await generate({ model: scriptedModel(script), prompt: "Check again.", ...guarded })).text);
    }
    return { texts, shown: script.shown };
  }

  test(`a user who says the same thing again and again is no loop (${name})`, async () => {
    const { shown } = await prompts(times(10, () => [[call("work")], "Done."]).flat(), 10);
    assert.deepEqual(
      shown.filter(Boolean),
      times(10, () => "the same"),
    );
  });

  test(`after a halt, a task may begin with an invalid call (${name})`, async () => {
    const halting = (await prompts(loop, 1)).shown.length + 1;
    const { texts, shown } = await prompts([...loop.slice(0, halting), [{ tool: "work" }], [call("work")]], 2);
    assert.deepEqual([texts, shown.at(-1)], [["", "Done."], "the same"]);
  });
}

test("an MCP tool's `isError` is a failure, though its view leaves that out", async () => {
  const { guard } = await drive(
    {
      execute: () => ({ content: [{ type: "text", text: "No such order." }], isError: true }),
      toModelOutput: ({ output }) => ({ type: "content", value: output.content }),
    },
    [[call("work")]],
  );
  assert.equal(guard.inspect().tools[0].failed, 1);
});

test("the user's own callbacks are kept, and turns are counted beside them", async () => {
  const heard = [];
  const settings = { onLanguageModelCallEnd: () => heard.push("call"), onStepFinish: () => heard.push("step") };
  const { guard } = await drive({ execute: () => "ok" }, loop.slice(0, 2), { settings });
  assert.deepEqual([heard.length, guard.inspect().budgets.turns.used], [6, 2]);
});

test("settings that send the model back serve run after run", async () => {
  const guard = createGuard({ policy: { stop: { checks: ["npm test"] } } });
  const guarded = guardTools(guard, { work: tool({ inputSchema, execute: () => "ok" }) });
  const settings = { model: scriptedModel(() => "Hello."), prompt: "Go.", ...guarded };
  assert.deepEqual([(await generateText(settings)).text, (await generateText(settings)).text], ["Hello.", "Hello."]);
});

test("a ToolLoopAgent counts its turns, and is sent back through the guard's steering", async () => {
  const guard = createGuard({ policy: { stop: { checks: ["npm test"] } } });
  const guarded = guardTools(guard, { work: tool({ inputSchema, execute: () => "saved" }) });
  const agent = new ToolLoopAgent({ model: scriptedModel(play([[call("work")]])), ...guarded });
  await agent.generate({ prompt: "Go.", experimental_steering: guarded.experimental_steering });
  assert.deepEqual([await guarded.outcome(), guard.inspect().budgets.turns.used], ["unverified", sendsBack ? 5 : 2]);
});

test("a call that the tool's own approval turns down holds no share of a limit", async () => {
  const policy = { rules: [{ id: "once", when: { tool: "work" }, limit: { count: 1 }, effect: "refuse" }] };
  const guard = createGuard({ policy });
  const ran = [];
  const work = tool({ inputSchema, needsApproval: true, execute: ({ text }) => ran.push(text) });
  const model = scriptedModel(play(["a", "b", "c"].map((text) => [call("work", text)])));
  const messages = [{ role: "user", content: "Go." }];
  for (const approved of [false, true, undefined]) {
    const result = await generateText({ model, messages, ...guardTools(guard, { work }) });
    const approvalId = result.finalStep.content.at(-1).approvalId;
    messages.push(...result.responseMessages, {
      role: "tool",
      content: [{ type: "tool-approval-response", approvalId, approved }],
    });
  }
  assert.deepEqual(ran, ["b"]);
});

test("the result of a tool that runs on the client is recorded with the next request", async () => {
  const { guard, result } = await drive({}, [[call("work")]]);
  const [{ toolCallId }] = result.toolCalls;
  const answer = { type: "tool-result", toolCallId, toolName: "work", output: { type: "error-text", value: "No." } };
  const messages = [{ role: "user", content: "Go." }, ...result.responseMessages, { role: "tool", content: [answer] }];
  await generateText({
    model: scriptedModel(play([])),
    messages,
    ...guardTools(guard, { work: tool({ inputSchema }) }),
  });
  assert.equal(guard.inspect().tools[0].failed, 1);
});

test("a provider's shell is judged by its commands, and its output keeps its shape", async () => {
  const output = [{ stdout: SECRET, stderr: "", outcome: { type: "exit", exitCode: 127 } }];
  const work = { type: "provider", id: "openai.shell", args: {}, inputSchema: z.any(), execute: () => ({ output }) };
  const turns = ["git push", "env"].map((line) => [{ tool: "work", args: { action: { commands: ["ls", line] } } }]);
  const { shown, raw, guard } = await drive(work, turns, { policy: { refuseCommands: ["git push"] } });
  assert.match(shown[0], /^\[curbline\]/);
  assert.deepEqual(raw[1], [{ type: "json", value: { output: [{ ...output[0], stdout: "[curbline:redacted]" }] } }]);
  assert.equal(guard.inspect().tools[0].failed, 1);
});

test("a tool that calls other tools is guarded, and so are they", {
  skip: !sdk.experimental_toolCaller && "this version has none",
}, async () => {
  const bind = (tools) =>
    tool({ inputSchema, execute: (input, options) => tools.work.execute(input, { ...options, toolCallId: "inner" }) });
  const code = sdk.experimental_toolCaller(tool({ inputSchema }), { type: "local", bind });
  const guard = createGuard({ policy: { refusePatterns: ["sudo"] } });
  const guarded = guardTools(guard, { code, work: tool({ inputSchema, execute: () => SECRET }) });
  const script = play([[call("code", "sudo")], [call("code")]]);
  await generateText({
    model: scriptedModel(script),
    prompt: "Go.",
    ...guarded,
    experimental_toolCallers: { work: ["code"] },
  });
  assert.deepEqual([script.shown[1], guard.inspect().calls, guard.inspect().refusals], ["[curbline:redacted]", 2, 1]);
});

test("a run that the user's own condition ends on a refused answer is unverified", async () => {
  const setup = { policy: { stop: { checks: ["npm test"] } }, options: { stopWhen: isStepCount(2) } };
  const { guard, guarded } = await drive({ execute: () => "saved" }, [[call("work")]], setup);
  assert.deepEqual([await guarded.outcome(), guard.inspect().outcome], ["unverified", "unverified"]);
});
