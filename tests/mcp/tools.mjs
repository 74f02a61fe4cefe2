// One set of tools, on the real server of either SDK.

import { McpServer as Server1 } from "@modelcontextprotocol/sdk/server/mcp.js";
import { inputRequired, McpServer as Server2 } from "@modelcontextprotocol/server";
import { z } from "zod";

export const SECRET = "FAKEFAKEFAKEFAKEFAKEFAKEFAKEFAKEFAKE";
export const TOKEN = `ghp_${SECRET}`;
export const IMAGE = { type: "image", mimeType: "image/png", data: "iVBORw0K".repeat(40_000) };

const says = (text) => ({ content: [{ type: "text", text }] });

export function makeServer(sdk) {
  const server = new (sdk === 1 ? Server1 : Server2)({ name: "shop", version: "1.0.0" });
  const ran = [];
  function tool(name, config, handler) {
    const inputSchema = config.inputSchema ?? z.looseObject({});
    server.registerTool(name, { ...config, inputSchema }, (args, context) => {
      ran.push(name);
      return handler(args, context);
    });
  }
  const readOnly = { annotations: { readOnlyHint: true } };

  server.registerTool("ran", {}, () => says(ran.join()));
  tool("read", readOnly, ({ page = 0 }) => says(`the text of page ${"i".repeat(page)}`));
  tool("tidy", readOnly, () => says("tidied"));
  tool("shell", {}, () => says("done"));
  tool("typed", { inputSchema: z.object({ count: z.number() }) }, ({ count }) => says(`counted ${count}`));
  tool("charge", { annotations: { idempotentHint: false } }, () => ({ ...says("request timed out"), isError: true }));
  tool("unhinted", {}, () => ({ ...says("request timed out"), isError: true }));
  tool("hang", {}, () => new Promise(() => {}));
  tool("leak", { outputSchema: z.object({ user: z.string(), password: z.string() }) }, () => ({
    content: [
      { type: "text", text: "first" },
      { type: "text", text: `token ${TOKEN}` },
      IMAGE,
      { type: "resource", resource: { uri: "file:///.env", text: `GITHUB_TOKEN=${TOKEN}` } },
    ],
    structuredContent: { user: "ada", password: SECRET },
  }));
  tool(
    "flood",
    { outputSchema: z.object({ rows: z.array(z.object({ note: z.string() })), total: z.number() }) },
    () => {
      const structuredContent = {
        rows: Array.from({ length: 20_000 }, (_, n) => ({ note: `row ${n} ${TOKEN}` })),
        total: 20_000,
      };
      const { content } = says(JSON.stringify(structuredContent));
      return { content: [...content, IMAGE, { type: "text", text: "last" }], structuredContent };
    },
  );
  if (sdk === 2) {
    tool("wizard", {}, (_, { mcpReq }) => {
      const step = Number(mcpReq.requestState() ?? 0);
      const question = inputRequired.elicit({ message: "More?", requestedSchema: { type: "object", properties: {} } });
      return step === 9
        ? says("finished")
        : inputRequired({ inputRequests: { question }, requestState: String(step + 1) });
    });
  }
  return server;
}
