import { Command, MemorySaver } from "@langchain/langgraph";
import { inspect, loadPolicy } from "curbline";
import { guardMiddleware, guardOutcome, guardState } from "curbline/langchain";
import { createAgent, tool } from "langchain";
import { z } from "zod";
import { scriptedModel } from "../../../examples/scripted/langchain.mjs";

/** One thread. Every invocation builds a new agent, so only the checkpoint carries over. */
export function langchainChat({ tools, policy, openGuard, options, usage }, inGraph = false) {
  const schema = z.object({ text: z.string() });
  const plain = Object.entries(tools).map(([name, fn]) => tool(fn, { name, description: name, schema }));
  const checkpointer = new MemorySaver();
  const config = { configurable: { thread_id: "thread" }, recursionLimit: 200 };
  let agent;
  let result;
  return {
    outcome: () => guardOutcome(result),
    async send(prompt, script, answer) {
      for (let input = { messages: [{ role: "user", content: prompt }] }; ; ) {
        const guard = await openGuard();
        const middleware = guard ? [guardMiddleware({ ...options, ...(inGraph ? { policy } : { guard }) })] : [];
        agent = createAgent({ model: scriptedModel(script, usage), tools: plain, middleware, checkpointer });
        result = await agent.invoke(input, config);
        const { messages, __interrupt__: asks } = result;
        if (!asks?.length) return messages.at(-1).text.startsWith("[curbline]") ? "halted" : "done";
        const decide = ({ id }) => [id, { decisions: [{ type: answer() ? "approve" : "reject" }] }];
        input = new Command({ resume: Object.fromEntries(asks.map(decide)) });
      }
    },
    ...(inGraph && {
      inspect: async () => inspect(loadPolicy(policy), guardState((await agent.graph.getState(config)).values)),
    }),
  };
}
