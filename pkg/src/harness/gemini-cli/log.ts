// Gemini CLI: a session (one document, or a journal with one record a line) and a saved checkpoint,
// which is the API's own list of contents.

import type { Result } from "curbline";
import { type Fields, fields, identifier, isFields, objects, string, textOf, timeOf } from "../logs/json.js";
import type { Format, RunBuilder } from "../logs/run.js";

function resultOf(response: Fields, status?: unknown): Result {
  const said = response.output ?? response.error;
  const output = said === undefined && Object.keys(response).length > 0 ? JSON.stringify(response) : textOf(said);
  if (status === "cancelled") return { output, status };
  // A command that fails is still a `success`; its code is in the lines that follow its output.
  const exit = /\nExit Code: (\d{1,10})(\n(Signal|Background PIDs|Process Group PGID): .*)*\s*$/.exec(
    output.slice(-400),
  );
  if (exit) return { output, exitCode: Number(exit[1]) };
  return { output, status: status === "error" || response.error ? "failed" : "completed" };
}

function patched(message: Fields, patch: Fields): Fields {
  const calls = new Map<unknown, Fields>(objects(message.toolCalls).map((call, index) => [call.id ?? index, call]));
  for (const call of objects(patch.toolCalls)) calls.set(call.id ?? call, { ...calls.get(call.id), ...call });
  return { ...message, ...patch, toolCalls: [...calls.values()] };
}

/** The journal writes a message again as it grows. A rewind is ignored, because those calls did run. */
function latestMessages(entries: Fields[]): Fields[] {
  const messages = new Map<unknown, Fields>();
  for (const entry of entries) {
    for (const message of [entry, ...objects(fields(entry.$set).messages)]) {
      if ("type" in message || "parts" in message) messages.set(message.id ?? message, message);
    }
    for (const patch of objects([entry.$patch, ...objects(fields(entry.$patch).updates)])) {
      const message = messages.get(patch.id);
      if (message) messages.set(patch.id, patched(message, patch));
    }
  }
  return [...messages.values()];
}

function readMessage(message: Fields, run: RunBuilder): void {
  const nowMs = timeOf(message.timestamp);
  const content = message.parts ?? message.content;
  const parts = objects(content);
  if (message.type === "gemini" || message.role === "model") run.turn();
  for (const call of objects(message.toolCalls)) {
    const origin = { id: identifier(call.id), nowMs: timeOf(call.timestamp) ?? nowMs };
    const step = run.call(string(call.name), call.args, origin);
    const part = objects([call.result].flat()).find((each) => isFields(each.functionResponse));
    const response = fields(part?.functionResponse).response ?? { output: call.result ?? call.resultDisplay };
    const ended = call.result || ["success", "error", "cancelled"].includes(String(call.status));
    if (ended) step.result = resultOf(fields(response), call.status);
  }
  if (message.toolCalls === undefined) {
    for (const call of objects(parts.map((part) => part.functionCall))) {
      run.call(string(call.name), call.args, { id: identifier(call.id), nowMs });
    }
  }
  const answers = objects(parts.map((part) => part.functionResponse));
  for (const { id, response } of answers) {
    // The CLI makes up an id for a result whose call had none.
    const known = run.awaits(identifier(id));
    if (known || "parts" in message) run.result(known ? identifier(id) : undefined, resultOf(fields(response)));
  }
  if ((message.type ?? message.role) === "user" && answers.length === 0) run.user(textOf(content), { nowMs });
}

export const gemini: Format = {
  name: "Gemini CLI",
  owns: (entry) =>
    entry.type === "gemini" ||
    ("projectHash" in entry && !("messages" in entry)) ||
    objects(entry.parts).some((part) => isFields(part.functionCall)),
  read(entries, run) {
    for (const message of latestMessages(entries)) readMessage(message, run);
  },
};
