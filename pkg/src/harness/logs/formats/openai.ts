// OpenAI's chat messages: `tool_calls` in the model's message, and a `tool` message for each result.

import {
  type Fields,
  fields,
  identifier,
  isFields,
  objects,
  proseOf,
  string,
  textOf,
  timeOf,
  unpacked,
} from "../json.js";
import type { Format, RunBuilder } from "../run.js";
import { textResult } from "../shell.js";
import { usageOf } from "../usage.js";

/** Adds the calls in one of the model's messages, and says whether it had any. */
export function readToolCalls(message: Fields, run: RunBuilder, nowMs: number | undefined): boolean {
  const calls = objects(unpacked(message.tool_calls));
  if (calls.length === 0 && isFields(message.function_call)) calls.push(message.function_call);
  for (const call of calls) {
    const {
      name,
      arguments: packed,
      args,
      input,
    } = isFields(call.function) ? call.function : fields(call.custom ?? call);
    run.call(string(name) ?? string(call.function), unpacked(packed) ?? args ?? input, {
      id: identifier(call.id),
      nowMs,
    });
  }
  return calls.length > 0;
}

export const openai: Format = {
  name: "OpenAI chat messages",
  owns: (entry) => typeof entry.role === "string" && ("content" in entry || "tool_calls" in entry),
  read(messages, run) {
    for (const message of messages) {
      const nowMs = timeOf(message.timestamp);
      if (message.role === "assistant") {
        run.turn({ text: proseOf(message.content), usage: usageOf(message.usage), nowMs });
        readToolCalls(message, run, nowMs);
      } else if (message.role === "tool" || message.role === "function") {
        const result = textResult(textOf(message.content));
        if (message.status === "error" || message.is_error === true || string(message.error)) result.status = "failed";
        if (string(message.error)) result.error = String(message.error);
        run.result(identifier(message.tool_call_id ?? [message.tool_call_ids].flat()[0]), result, nowMs);
      } else if (message.role === "user") {
        run.user(textOf(message.content), { nowMs });
      }
    }
  },
};
