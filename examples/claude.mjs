// Guards a Claude Agent SDK session whose model is stuck. Run: node examples/claude.mjs
import { query } from "@anthropic-ai/claude-agent-sdk";
import { createGuard } from "curbline";
import { guardHooks } from "curbline/claude";
import { scriptedApi } from "./scripted/claude.mjs";
import { onVerdict } from "./scripted/log.mjs";

const { options, close } = await scriptedApi(() => [{ tool: "Bash", args: { command: "ls -a" } }]);

const guard = createGuard();
const hooks = guardHooks(guard, { onVerdict });
const session = query({ prompt: "Find our refund policy.", options: { ...options, hooks } });

try {
  for await (const message of session) {
    if (message.type === "result") console.log(`The run ended with \`${message.terminal_reason}\`.`);
  }
} finally {
  close();
}
