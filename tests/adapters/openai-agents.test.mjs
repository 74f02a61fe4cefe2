import assert from "node:assert/strict";
import { test } from "node:test";
import { Agent, run, tool as sdkTool, webSearchTool } from "@openai/agents";
import { createGuard } from "curbline";
import { guardTools, tool } from "curbline/openai-agents";
import { z } from "zod";
import { scriptedModel } from "../../examples/scripted/openai-agents.mjs";
import { keepsTheContract } from "./contract.mjs";
import { openaiChat } from "./drivers/openai-agents.mjs";
import { keepsRuns } from "./runs.mjs";
import { call, PNG, play, SECRET, times } from "./support.mjs";

keepsTheContract("OpenAI Agents", openaiChat);
keepsRuns("OpenAI Agents", openaiChat);

const basics = { name: "work", description: "Works.", parameters: z.object({ text: z.string() }) };
const once = [[call("work")]];
const broken = () => Promise.reject(new Error(`503 from db ${SECRET}`));

async function drive(work, turns, { policy, options, make = tool, guard = createGuard({ policy }) } = {}) {
  const script = play(turns);
  const tools = guardTools(guard, [make({ ...basics, ...work })], options);
  const agent = new Agent({ name: "worker", model: scriptedModel(script), tools });
  return { result: await run(agent, "Go.", { maxTurns: 50 }), guard, agent, ...script };
}

test("a tool made by the SDK's own `tool` is guarded, and its hidden error counts as a failure", async () => {
  const { shown, guard } = await drive({ execute: broken }, once, { make: sdkTool });
  assert.match(shown[0], /^An error occurred.*\[curbline\]/s);
  assert.equal(guard.inspect().recentErrors.length, 1);
});

test("an errorFunction keeps its words, and the real error is classified", async () => {
  const { shown, guard } = await drive({ execute: broken, errorFunction: () => "It is down." }, once);
  assert.match(shown[0], /^It is down\.\n\n\[curbline\]/);
  assert.equal(guard.inspect().recentErrors[0].category, "transient_retryable");
});

test("an error that ends the run is recorded first", async () => {
  const guard = createGuard();
  await assert.rejects(drive({ execute: broken, errorFunction: null }, once, { guard }), /503/);
  assert.equal(guard.inspect().recentErrors.length, 1);
});

test("arguments that miss the schema call for a repair", async () => {
  const { guard } = await drive({ execute: () => "ok" }, [[{ tool: "work", args: { text: 1 } }]]);
  assert.equal(guard.inspect().recentErrors[0].category, "contract_repair_required");
});

test("arguments that are not JSON interrupt the run, unless approvals are off", async () => {
  const turns = [[{ tool: "work", args: "{" }]];
  assert.equal((await drive({ execute: () => "ok" }, turns)).result.interruptions.length, 1);
  const { result } = await drive({ execute: () => "ok" }, turns, { options: { approvals: false } });
  assert.equal(result.finalOutput, "Done.");
});

test("images survive masking", async () => {
  const image = `data:image/png;base64,${PNG}`;
  const execute = () => [
    { type: "text", text: `key ${SECRET}` },
    { type: "image", image },
  ];
  const { raw } = await drive({ execute }, once);
  assert.match(raw[0][0][0].text, /^key (?!.*FAKE)/);
  assert.deepEqual(raw[0][0][1], { type: "input_image", image });
});

test("an output schema holds for a masked result, and its errorFunction words a refusal", async () => {
  const work = {
    outputSchema: z.object({ note: z.string() }),
    errorFunction: (_context, error) => ({ note: error.message }),
    execute: () => ({ note: `key ${SECRET}` }),
  };
  const { shown } = await drive(work, [...once, [call("work", "sudo")]], { policy: { refusePatterns: ["sudo"] } });
  assert.match(JSON.parse(shown[0]).note, /^key (?!.*FAKE)/);
  assert.match(JSON.parse(shown[1]).note, /^\[curbline\]/);
});

test("the tool's own approval and guardrails hold", async () => {
  const asking = await drive({ execute: () => "ok", needsApproval: true }, once);
  assert.equal(asking.result.interruptions.length, 1);
  const reject = { name: "own", run: async () => ({ behavior: { type: "rejectContent", message: "Withheld." } }) };
  const { shown, guard } = await drive({ execute: () => "private", outputGuardrails: [reject] }, once);
  assert.deepEqual([shown, guard.inspect().calls], [["Withheld."], 1]);
});

test("a call that a person rejected is not asked about again", async () => {
  const work = { execute: () => Promise.reject(new Error("timed out")) };
  const policy = { tools: { work: { idempotent: false } } };
  const { result, agent, shown } = await drive(
    work,
    times(3, () => once[0]),
    { policy },
  );
  result.state.reject(result.interruptions[0]);
  assert.equal((await run(agent, result.state)).finalOutput, "Done.");
  assert.match(shown[2], /^\[curbline\]/);
});

test("hosted tools pass as they are", () => {
  const hosted = webSearchTool();
  assert.equal(guardTools(createGuard(), [hosted])[0], hosted);
});

test("the SDK's timeout is a failure whose outcome is unknown", async () => {
  const failures = [];
  const options = { onVerdict: ({ failure }) => failure && failures.push([failure.reason, failure.outcomeUnknown]) };
  await drive({ execute: () => new Promise(() => {}), timeoutMs: 1 }, once, { options });
  assert.deepEqual(failures, [["timeout", true]]);
});

test("two calls under one id do not share a verdict", async () => {
  const ran = [];
  const scripted = scriptedModel(play([[call("work", "sudo"), call("work", "ls")]]));
  const model = {
    async getResponse(request) {
      const response = await scripted.getResponse(request);
      for (const item of response.output) item.callId &&= "shared";
      return response;
    },
  };
  const guard = createGuard({ policy: { refusePatterns: ["sudo"] } });
  const tools = guardTools(guard, [tool({ ...basics, execute: ({ text }) => ran.push(text) })]);
  // Newer versions of the SDK reject such a reply themselves.
  await run(new Agent({ name: "worker", model, tools }), "Go.").catch((error) =>
    assert.match(error.message, /call ID/i),
  );
  assert.ok(!ran.includes("sudo"));
});
