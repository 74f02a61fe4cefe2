// Guards a real MCP server twice: through `curbline mcp`, and in the client. It needs no API key.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createGuard } from "curbline";
import { guardClient } from "curbline/mcp";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const server = [process.execPath, path("server.mjs")];

async function connect([command, ...args]) {
  const client = new Client({ name: "example", version: "1.0.0" });
  await client.connect(new StdioClientTransport({ command, args, stderr: "ignore" }));
  return client;
}

// In a client's settings this is `node_modules/.bin/curbline mcp -- node server.mjs`.
const proxied = await connect([process.execPath, path("../../dist/cli/main.js"), "mcp", "--", ...server]);
await proxied.listTools();
for (let turn = 1, said = ""; !said.includes("Call no more tools"); turn++) {
  const { content } = await proxied.callTool({ name: "find_order", arguments: { id: "A-17" } });
  said = content.map((block) => block.text).join("\n");
  console.log(`${turn}. ${said.replaceAll("\n", "\n   ")}`);
  assert.ok(turn < 20);
}
await proxied.close();

// In a program of your own, guard the client instead.
const guard = createGuard();
const client = guardClient(guard, await connect(server));
await client.listTools();
const result = await client.callTool({ name: "show_config", arguments: {} });
console.log(`\n${result.content[0].text}`);
assert.doesNotMatch(result.content[0].text, /fake-password/);
await client.close();
