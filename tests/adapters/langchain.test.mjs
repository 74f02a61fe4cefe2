import assert from "node:assert/strict";
import { test } from "node:test";
import { Command, interrupt, MemorySaver } from "@langchain/langgraph";
import { createGuard, inspect, loadPolicy, verifyEvents } from "curbline";
import { guardMiddleware, guardState } from "curbline/langchain";
import { createAgent, ToolMessage, tool, toolStrategy } from "langchain";
import { z } from "zod";
import { scriptedModel } from "../../examples/scripted/langchain.mjs";
import { keepsTheContract } from "./contract.mjs";
import { langchainChat } from "./drivers/langchain.mjs";
import { keepsRuns } from "./runs.mjs";
import { call, PNG, play, SECRET, times } from "./support.mjs";

keepsTheContract("LangChain, with the state in the graph", (setup) => langchainChat(setup, true), ["stores"]);
keepsTheContract("LangChain, with a guard of the user's", langchainChat);
keepsRuns("LangChain, with the state in the graph", (setup) => langchainChat(setup, true));
keepsRuns("LangChain, with a guard of the user's", langchainChat);

const schema = z.object({ text: z.string() });
const prompt = { messages: [{ role: "user", content: "Go." }] };
const thread = (thread_id) => ({ configurable: { thread_id } });

function build(work, script, { options, fields, ...rest } = {}) {
  const tools = [tool(work, { name: "work", description: "Works.", schema, ...fields })];
  const middleware = [guardMiddleware(options)];
  const agent = createAgent({
    model: scriptedModel(script),
    tools,
    middleware,
    checkpointer: new MemorySaver(),
    ...rest,
  });
  const blob = async (id = "one") => guardState((await agent.graph.getState(thread(id))).values);
  const start = (input = prompt, id = "one") => agent.invoke(input, thread(id));
  return { start, blob, calls: async (id) => inspect(loadPolicy(), await blob(id)).calls };
}

for (const version of ["v1", "v2"]) {
  test(`a tool's interrupt passes through, and the batch that it splits loses nothing (${version})`, async () => {
    const events = [];
    const script = play([["a", "wait", "b", "c"].map((text) => call("work", text))]);
    const work = ({ text }) => Promise.reject(new Error(`no ${text === "wait" ? interrupt("Which?") : text}`));
    const { start, calls, blob } = build(work, script, {
      version,
      options: { onEvents: (more) => events.push(...more) },
    });
    assert.equal((await start()).__interrupt__[0].value, "Which?");
    await start(new Command({ resume: "that one" }));
    assert.match(script.shown[0], /no that one/);
    assert.equal(await calls(), 4);
    assert.ok(events.length > 0);
    assert.equal(verifyEvents(loadPolicy(), await blob(), events).ok, true);
  });
}

test("threads that share an agent do not share a state", async () => {
  const { start, calls } = build(
    () => "the same",
    () => [call("work")],
  );
  const [one, two] = await Promise.all([start(prompt, "one"), start(prompt, "two")]);
  assert.match(one.messages.at(-1).text, /^\[curbline\]/);
  assert.equal(one.messages.length, two.messages.length);
  assert.equal(await calls("one"), await calls("two"));
});

test("an agent's input cannot replace the state, and its output does not show it", async () => {
  const { start, calls } = build(({ text }) => text, play([[call("work", "a")], "Done.", [call("work", "b")]]));
  await start();
  const result = await start({ ...prompt, _curbline: { turn: 99, covered: [], missed: [], events: [] } });
  assert.equal(await calls(), 2);
  assert.equal("_curbline" in result, false);
});

test("without a checkpointer an ask is refused", async () => {
  const script = play(times(2, () => [call("work")]));
  const options = { policy: { tools: { work: { idempotent: false } } } };
  await build(() => Promise.reject(new Error("timed out")), script, { options, checkpointer: undefined }).start();
  assert.match(script.shown[1], /^\[curbline\]/);
});

test("images and artifacts survive masking", async () => {
  const image = { type: "image", mimeType: "image/png", data: PNG };
  const script = play([[call("work")]]);
  const work = () => [[{ type: "text", text: `key ${SECRET}` }, image], { rows: 3 }];
  await build(work, script, { fields: { responseFormat: "content_and_artifact" } }).start();
  const [{ content, artifact }] = script.raw[0];
  assert.match(content[0].text, /^key (?!.*FAKE)/);
  assert.deepEqual([content[1], artifact], [image, { rows: 3 }]);
});

test("a tool's command keeps its update, and its message is masked", async () => {
  const script = play([[call("work")]]);
  const work = (_args, { toolCallId }) =>
    new Command({
      update: { city: "Oslo", messages: [new ToolMessage({ content: SECRET, tool_call_id: toolCallId })] },
    });
  const { start, calls } = build(work, script, { stateSchema: z.object({ city: z.string().optional() }) });
  assert.equal((await start()).city, "Oslo");
  assert.doesNotMatch(script.shown[0], /FAKE/);
  assert.equal(await calls(), 1);
});

test("a direct return and a structured response still end the run", async () => {
  const direct = build(
    () => "the answer",
    () => [call("work")],
    { fields: { returnDirect: true } },
  );
  assert.equal((await direct.start()).messages.at(-1).text, "the answer");
  assert.equal(await direct.calls(), 1);

  const responseFormat = toolStrategy(z.object({ city: z.string() }));
  const script = play([[call("work")], [{ tool: responseFormat[0].name, args: { city: "Oslo" } }]]);
  const structured = build(() => "found", script, { responseFormat });
  assert.deepEqual((await structured.start()).structuredResponse, { city: "Oslo" });
  assert.equal(await structured.calls(), 1);
  assert.equal(inspect(loadPolicy(), await structured.blob()).budgets.turns.used, 2);
});

for (const [kind, turn] of Object.entries({ "invalid input": { tool: "work" }, "an unknown tool": call("nothing") })) {
  test(`a loop on ${kind} is halted within the default recursion limit`, async () => {
    const { messages } = await build(
      () => "ok",
      () => [turn],
    ).start();
    assert.match(messages.at(-1).text, /^\[curbline\]/);
  });
}

test("mistakes show when the middleware is made", () => {
  assert.throws(() => guardMiddleware({ policy: { alowTools: [] } }), { code: "unknown_field" });
  assert.throws(() => guardMiddleware(createGuard()), /guardMiddleware\(\{ guard \}\)/);
  assert.throws(() => guardMiddleware({ guard: createGuard(), policy: {} }), /to that guard/);
});

test("a person's no stands, though the reason to ask has gone since", async () => {
  let wary = true;
  const findings = () => (wary ? [{ gate: "hours", effect: "ask", reason: "it is night" }] : []);
  const script = play([[call("work")]]);
  const { start } = build(() => "it ran", script, { options: { findings } });
  await start();
  wary = false;
  await start(new Command({ resume: { decisions: [{ type: "reject" }] } }));
  assert.match(script.shown[0], /^\[curbline\] The user turned/);
});
