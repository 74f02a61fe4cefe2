// The support agent on the OpenAI Agents SDK. Run: node examples/support-agent/openai-agents.mjs
import { Agent } from "@openai/agents";
import { CurblineRefusal, createGuard } from "curbline";
import { guardTools, run, tool } from "curbline/openai-agents";
import { scriptedModel } from "../scripted/openai-agents.mjs";
import { script, usage } from "./model.mjs";
import { onVerdict, policy, report, tools } from "./shop.mjs";

const plain = tools.map(({ schema, ...rest }) => tool({ ...rest, parameters: schema }));
const guard = createGuard({ policy });
const model = scriptedModel(script, usage);
const agent = new Agent({ name: "Support", model, tools: guardTools(guard, plain, { onVerdict }) });
try {
  await run(agent, "Help Ann.", { maxTurns: 50 });
} catch (thrown) {
  if (!(thrown.error instanceof CurblineRefusal)) throw thrown;
}
report(guard.inspect());
