// The support agent on the Vercel AI SDK. Run: node examples/support-agent/ai.mjs
import { generateText, tool } from "ai";
import { createGuard } from "curbline";
import { guardTools } from "curbline/ai";
import { scriptedModel } from "../scripted/ai.mjs";
import { script, usage } from "./model.mjs";
import { onVerdict, policy, report, tools } from "./shop.mjs";

const plain = tools.map(({ name, schema, ...rest }) => [name, tool({ ...rest, inputSchema: schema })]);
const guard = createGuard({ policy });
const guarded = guardTools(guard, Object.fromEntries(plain), { onVerdict });
await generateText({ model: scriptedModel(script, usage), prompt: "Help Ann.", ...guarded });
report(guard.inspect());
