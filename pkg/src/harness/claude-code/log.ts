// Claude Code transcripts, and its `stream-json` output. Each block of an answer is a line of its
// own, so the calls of one turn are told by the id of their message.

import type { Result } from "curbline";
import { blockResult, isToolResult, isToolUse } from "../logs/formats/anthropic.js";
import { type Fields, fields, identifier, isFields, objects, string, textOf, timeOf } from "../logs/json.js";
import type { Format } from "../logs/run.js";

/** What Claude Code itself says in the user's name. */
const INJECTED =
  /^\s*(<(local-command-|bash-|system-reminder|task-notification)|\[Request interrupted|Stop hook feedback)/;
const CANCELLED = /^(<tool_use_error>(Sibling tool call errored|Cancelled)|\[Request interrupted|Interrupted by user)/;
const REJECTED = /^(The user doesn't want to (proceed|take)|Permission (to use|for this)|Claude requested permissions)/;

function resultOf(block: Fields, entry: Fields): Result {
  const output = textOf(block.content);
  if (!block.is_error) {
    const file = string(fields(entry.toolUseResult).filePath);
    const edited = file !== undefined && "structuredPatch" in fields(entry.toolUseResult);
    return edited ? { output, status: "completed", changedFiles: [file] } : blockResult(block);
  }
  if (CANCELLED.test(output)) return { output, status: "cancelled" };
  if (REJECTED.test(output)) return { output, status: "rejected" };
  const exit = /^(?:Error: )?Exit code (\d{1,10})\b/.exec(output);
  return exit ? { output, exitCode: Number(exit[1]) } : { output, status: "failed" };
}

/** Older transcripts do not name a sub-agent: it is the chain of parents that leads to its first line. */
function agentOf(entry: Fields, chains: Map<unknown, string>): string | undefined {
  if (entry.isSidechain !== true) return string(entry.parent_tool_use_id);
  const agent = string(entry.agentId) ?? chains.get(entry.parentUuid) ?? string(entry.uuid) ?? "sub-agent";
  if (entry.uuid !== undefined) chains.set(entry.uuid, agent);
  return agent;
}

export const claudeCode: Format = {
  name: "Claude Code",
  owns: (entry) =>
    ((entry.type === "user" || entry.type === "assistant") && isFields(entry.message)) ||
    (entry.type === "summary" && "leafUuid" in entry) ||
    entry.type === "file-history-snapshot",
  read(entries, run) {
    const chains = new Map<unknown, string>();
    // A resumed session writes earlier lines again.
    const seen = new Set<string>();
    const isNew = (key: string | undefined) => key === undefined || (!seen.has(key) && Boolean(seen.add(key)));
    for (const entry of entries) {
      const agent = agentOf(entry, chains);
      const nowMs = timeOf(entry.timestamp);
      const message = fields(entry.message);
      const blocks = objects(message.content);
      if (entry.type === "assistant") {
        const uses = blocks.filter((block) => isToolUse(block) && isNew(identifier(block.id)));
        if (uses.length > 0 || !blocks.some(isToolUse)) run.turn(message.id, agent);
        for (const use of uses) run.call(string(use.name), use.input, { id: identifier(use.id), nowMs, agent });
      }
      const results = blocks.filter(isToolResult);
      for (const block of results) run.result(identifier(block.tool_use_id), resultOf(block, entry), nowMs);
      if (entry.type !== "user" || results.length > 0 || entry.isMeta || entry.isCompactSummary) continue;
      const said = textOf(message.content);
      if (!INJECTED.test(said) && isNew(string(entry.uuid))) run.user(said, { nowMs, agent });
    }
  },
};
