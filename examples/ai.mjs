// Guards a Vercel AI SDK agent whose model is stuck. Run: node examples/ai.mjs
import { generateText, tool } from "ai";
import { createGuard } from "curbline";
import { guardTools } from "curbline/ai";
import { z } from "zod";
import { scriptedModel } from "./scripted/ai.mjs";
import { onVerdict } from "./scripted/log.mjs";

const model = scriptedModel(() => [{ tool: "search", args: { query: "refund policy" } }]);
const search = tool({ inputSchema: z.object({ query: z.string() }), execute: async () => "No page matches." });
const prompt = "Find our refund policy.";

const guard = createGuard();
const guarded = guardTools(guard, { search }, { onVerdict });
const { steps } = await generateText({ model, prompt, ...guarded });

console.log(`The run is ${await guarded.outcome()} after ${steps.length} steps.`);
