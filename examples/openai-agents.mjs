// Guards an OpenAI Agents SDK agent whose model is stuck. Run: node examples/openai-agents.mjs
import { Agent } from "@openai/agents";
import { CurblineRefusal, createGuard } from "curbline";
import { guardTools, run, tool } from "curbline/openai-agents";
import { z } from "zod";
import { onVerdict } from "./scripted/log.mjs";
import { scriptedModel } from "./scripted/openai-agents.mjs";

const model = scriptedModel(() => [{ tool: "search", args: { query: "refund policy" } }]);
const search = tool({
  name: "search",
  description: "Searches the help centre.",
  parameters: z.object({ query: z.string() }),
  execute: async () => "No page matches.",
});

const guard = createGuard();
const agent = new Agent({ name: "Support", model, tools: guardTools(guard, [search], { onVerdict }) });
try {
  await run(agent, "Find our refund policy.", { maxTurns: 50 });
} catch (thrown) {
  if (!(thrown.error instanceof CurblineRefusal)) throw thrown;
  console.log(`The run was halted: ${thrown.error.verdict?.reason}`);
}
