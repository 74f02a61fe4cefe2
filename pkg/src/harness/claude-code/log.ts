// Claude Code transcripts, and its `stream-json` output. Each block of an answer is a line of its
// own, so the calls of one turn are told by the id of their message.

import type { Call, Result } from "curbline";
import { blockResult, isToolResult, isToolUse } from "../logs/formats/anthropic.js";
import { type Fields, fields, identifier, isFields, objects, proseOf, string, textOf, timeOf } from "../logs/json.js";
import type { Format } from "../logs/run.js";
import { usageOf } from "../logs/usage.js";
import { endingOf, failureOf, INJECTED, traitsOf } from "./tools.js";

function resultOf(call: Call | undefined, block: Fields, entry: Fields): Result {
  const output = textOf(block.content);
  if (block.is_error) return failureOf(output, { denied: entry.toolDenialKind !== undefined });
  const response = entry.toolUseResult ?? entry.tool_use_result;
  return call && isFields(response) ? { ...endingOf(call.tool, call.args, response), output } : blockResult(block);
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
    entry.type === "file-history-snapshot" ||
    (entry.type === "queue-operation" && "sessionId" in entry),
  companions: /(\.meta|(^|\/)sessions-index|\/(tool-results|workflows)\/.*)\.json$/,
  read(entries, run) {
    const chains = new Map<unknown, string>();
    const calls = new Map<string | undefined, Call>();
    // A resumed session writes earlier lines again.
    const seen = new Set<string>();
    const isNew = (key: string | undefined) => key === undefined || (!seen.has(key) && Boolean(seen.add(key)));
    for (const entry of entries) {
      const agent = agentOf(entry, chains);
      const nowMs = timeOf(entry.timestamp);
      const message = fields(entry.message);
      const blocks = objects(message.content);
      run.workIn(string(entry.cwd));
      // An error of the API is logged as an answer of the model `<synthetic>`.
      if (entry.type === "assistant" && message.model !== "<synthetic>" && isNew(string(entry.uuid))) {
        const uses = blocks.filter((block) => isToolUse(block) && isNew(identifier(block.id)));
        if (uses.length > 0 || !blocks.some(isToolUse)) {
          const said = { text: proseOf(message.content), usage: usageOf(message.usage), model: string(message.model) };
          run.turn({ key: message.id, ...said, agent, nowMs, entry });
        }
        for (const use of uses) {
          const [tool, id] = [string(use.name), identifier(use.id)];
          calls.set(id, run.call(tool, use.input, { id, nowMs, agent, traits: traitsOf(tool ?? "") }).call);
        }
      }
      const results = blocks.filter(isToolResult);
      for (const block of results) {
        const id = identifier(block.tool_use_id);
        run.result(id, resultOf(calls.get(id), block, entry), nowMs);
      }
      if (entry.type !== "user" || results.length > 0 || entry.isMeta || entry.isCompactSummary) continue;
      const said = textOf(message.content);
      if (!INJECTED.test(said) && isNew(string(entry.uuid))) run.user(said, { nowMs, agent });
    }
  },
};
