// An ordinary MCP server, which knows nothing of Curbline.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const says = (text) => ({ content: [{ type: "text", text }] });

serveStdio(() => {
  const server = new McpServer({ name: "orders", version: "1.0.0" });
  const annotations = { readOnlyHint: true };
  server.registerTool("find_order", { inputSchema: z.object({ id: z.string() }), annotations }, ({ id }) =>
    says(`No order matches ${id}.`),
  );
  server.registerTool("show_config", { annotations }, () =>
    says("database: postgres://shop:fake-password@db.example/orders"),
  );
  return server;
});
