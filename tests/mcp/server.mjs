// The test tools on stdio, with the SDK whose major version is the argument.
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { makeServer } from "./tools.mjs";

if (process.argv[2] === "1") await makeServer(1).connect(new StdioServerTransport());
else serveStdio(() => makeServer(2));
