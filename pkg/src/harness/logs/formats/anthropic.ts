// Anthropic's Messages API: `tool_use` blocks in the model's message, `tool_result` blocks in the next.

import type { Result } from "curbline";
import { type Fields, identifier, objects, proseOf, string, textOf } from "../json.js";
import type { Format } from "../run.js";
import { textResult } from "../shell.js";
import { usageOf } from "../usage.js";

export function isToolUse(block: Fields): boolean {
  return block.type === "tool_use" || block.type === "server_tool_use" || block.type === "mcp_tool_use";
}

/** Results of tools that run on the server are named after the tool, as in `web_search_tool_result`. */
export function isToolResult(block: Fields): boolean {
  return string(block.type)?.endsWith("tool_result") === true;
}

export function blockResult(block: Fields): Result {
  const result = textResult(textOf(block.content));
  return result.exitCode === undefined ? { ...result, status: block.is_error ? "failed" : "completed" } : result;
}

export const anthropic: Format = {
  name: "Anthropic messages",
  owns: (entry) => "role" in entry && objects(entry.content).some((block) => isToolUse(block) || isToolResult(block)),
  read(messages, run) {
    for (const message of messages) {
      const blocks = objects(message.content);
      if (message.role === "assistant") run.turn({ text: proseOf(message.content), usage: usageOf(message.usage) });
      for (const block of blocks) {
        if (isToolUse(block)) run.call(string(block.name), block.input, { id: identifier(block.id) });
        else if (isToolResult(block)) run.result(identifier(block.tool_use_id), blockResult(block));
      }
      // Text beside a result comes from the harness, not from the user.
      if (message.role === "user" && !blocks.some(isToolResult)) run.user(textOf(message.content));
    }
  },
};
