// The support agent on LangChain. Run: node examples/support-agent/langchain.mjs
import { MemorySaver } from "@langchain/langgraph";
import { inspect, loadPolicy } from "curbline";
import { guardMiddleware, guardState } from "curbline/langchain";
import { createAgent, tool } from "langchain";
import { scriptedModel } from "../scripted/langchain.mjs";
import { script, usage } from "./model.mjs";
import { onVerdict, policy, report, tools } from "./shop.mjs";

const agent = createAgent({
  model: scriptedModel(script, usage),
  tools: tools.map(({ execute, ...rest }) => tool(execute, rest)),
  middleware: [guardMiddleware({ policy, onVerdict })],
  checkpointer: new MemorySaver(),
});
const config = { configurable: { thread_id: "ann" }, recursionLimit: 100 };
await agent.invoke({ messages: "Help Ann." }, config);
report(inspect(loadPolicy(policy), guardState((await agent.graph.getState(config)).values)));
