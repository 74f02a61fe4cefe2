// mini-swe-agent trajectories. The model writes a command in a code block, and the harness answers
// in the user's name, so only the first user message is a person's.

import { type Fields, fields, identifier, objects, proseOf, string, textOf, timeOf } from "../json.js";
import type { Format } from "../run.js";
import { textResult } from "../shell.js";
import { usageOf } from "../usage.js";
import { readToolCalls } from "./openai.js";

function commandsOf(message: Fields): string[] {
  const { actions } = fields(message.extra);
  if (Array.isArray(actions)) return objects(actions).flatMap((action) => string(action.command) ?? []);
  const text = textOf(message.content);
  const opening = /```(?:bash|mswea_bash_command)[ \t\r]*\n/g;
  const blocks: string[] = [];
  while (opening.test(text)) {
    const end = text.indexOf("\n```", opening.lastIndex);
    if (end < 0) break;
    blocks.push(text.slice(opening.lastIndex, end).trim());
    opening.lastIndex = end + "\n```".length;
  }
  // The harness runs nothing unless there is exactly one.
  return blocks.length === 1 ? blocks : [];
}

export const miniSweAgent: Format = {
  name: "mini-swe-agent",
  owns: (entry) =>
    (entry.role === "user" && typeof entry.content === "string" && entry.content.startsWith("<returncode>")) ||
    (entry.role === "user" && string(objects(entry.content)[0]?.text)?.startsWith("<returncode>") === true) ||
    (entry.role === "assistant" && "actions" in fields(entry.extra)),
  read(messages, run) {
    let started = false;
    for (const message of messages) {
      const extra = fields(message.extra);
      const nowMs = timeOf(message.timestamp ?? extra.timestamp ?? fields(extra.response).created);
      if (message.role === "assistant") {
        started = true;
        run.turn({ text: proseOf(message.content), usage: usageOf(fields(extra.response).usage, extra.cost), nowMs });
        if (readToolCalls(message, run, nowMs)) continue;
        for (const command of commandsOf(message)) run.call("bash", { command }, { nowMs });
      } else if (started) {
        run.result(identifier(message.tool_call_id), textResult(textOf(message.content)), nowMs);
      } else if (message.role === "user") {
        run.user(textOf(message.content), { nowMs });
      }
    }
  },
};
