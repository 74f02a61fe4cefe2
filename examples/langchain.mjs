// Guards a LangChain agent whose model is stuck. Run: node examples/langchain.mjs
import { guardMiddleware, guardOutcome } from "curbline/langchain";
import { createAgent, tool } from "langchain";
import { z } from "zod";
import { scriptedModel } from "./scripted/langchain.mjs";
import { onVerdict } from "./scripted/log.mjs";

const model = scriptedModel(() => [{ tool: "search", args: { query: "refund policy" } }]);
const search = tool(async () => "No page matches.", {
  name: "search",
  description: "Searches the help centre.",
  schema: z.object({ query: z.string() }),
});

const agent = createAgent({ model, tools: [search], middleware: [guardMiddleware({ onVerdict })] });
const result = await agent.invoke({ messages: "Find our refund policy." });

console.log(`The run is ${guardOutcome(result)} after ${result.messages.length} messages.`);
