// Codex rollouts: items of OpenAI's Responses API, each wrapped with a time. The same items without
// the wrapper are early rollouts, and what the OpenAI Agents SDK keeps as its history.

import { type Fields, fields, identifier, isFields, string, textOf, timeOf, unpacked } from "../logs/json.js";
import type { Format, RunBuilder } from "../logs/run.js";
import { textResult } from "../logs/shell.js";

/** What Codex itself says in the user's name. */
const INJECTED = /^\s*(<(environment_context|user_instructions|turn_aborted|subagent_notification)>|# AGENTS\.md)/;

const typeOf = (item: Fields) => string(item.type) ?? "";
const isCall = (item: Fields) => typeOf(item).endsWith("_call");
const isOutput = (item: Fields) => /_call_(output|result)$/.test(typeOf(item));

function readItems(entries: Fields[], run: RunBuilder): void {
  // No field marks a turn: a new one starts when the model speaks after a result or a user.
  let answering = false;
  const items = entries.flatMap((entry) => (entry.object === "response" ? entry.output : entry)).filter(isFields);
  for (const entry of items) {
    if (isFields(entry.payload) && entry.type !== "response_item") continue;
    const item = isFields(entry.payload) ? entry.payload : entry;
    const nowMs = timeOf(entry.timestamp);
    const id = identifier(item.call_id ?? item.callId ?? item.id);
    if (isCall(item) || item.role === "assistant") {
      if (!answering) run.turn();
      answering = true;
    }
    if (isCall(item)) {
      const args = item.input === undefined ? (unpacked(item.arguments) ?? item.action) : { input: item.input };
      run.call(string(item.name) ?? typeOf(item).slice(0, -"_call".length), args, { id, nowMs });
    } else if (isOutput(item)) {
      answering = false;
      const { content, success } = fields(item.output);
      const result = textResult(textOf(content ?? item.output));
      if (/^aborted( by user|$)/.test(String(result.output))) result.status = "cancelled";
      else if (success === false && result.exitCode === undefined) result.status = "failed";
      run.result(id, result, nowMs);
    } else if (item.role === "user") {
      answering = false;
      if (!INJECTED.test(textOf(item.content))) run.user(textOf(item.content), { nowMs });
    }
  }
}

export const codex: Format = {
  name: "Codex",
  owns: (entry) =>
    (isFields(entry.payload) && ["session_meta", "response_item", "turn_context"].includes(typeOf(entry))) ||
    entry.record_type === "state",
  read: readItems,
};

export const responses: Format = {
  name: "OpenAI Responses items",
  owns: (entry) => (isCall(entry) || isOutput(entry)) && ("call_id" in entry || "callId" in entry),
  read: readItems,
};
