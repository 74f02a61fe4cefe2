// The support agent on the Claude Agent SDK. Run: node examples/support-agent/claude.mjs
import { createSdkMcpServer, query, tool } from "@anthropic-ai/claude-agent-sdk";
import { createGuard } from "curbline";
import { guardHooks } from "curbline/claude";
import { scriptedApi } from "../scripted/claude.mjs";
import { script, usage } from "./model.mjs";
import { onVerdict, policy, report, tools } from "./shop.mjs";

const shop = createSdkMcpServer({
  name: "shop",
  alwaysLoad: true,
  tools: tools.map(({ name, description, schema, execute }) =>
    tool(name, description, schema.shape, async (args) => ({ content: [{ type: "text", text: await execute(args) }] })),
  ),
});
const { options, close } = await scriptedApi(() => {
  const next = script();
  return typeof next === "string" ? next : next.map((call) => ({ ...call, tool: `mcp__shop__${call.tool}` }));
}, usage);

const guard = createGuard({ policy });
const hooks = guardHooks(guard, { onVerdict });
const settings = { ...options, hooks, mcpServers: { shop }, allowedTools: ["mcp__shop"] };
try {
  await Array.fromAsync(query({ prompt: "Help Ann.", options: settings }));
} finally {
  close();
}
report(guard.inspect());
