// Gemini CLI: a session (one document, or a journal with one record a line) and a saved checkpoint,
// which is the API's own list of contents.

import type { Usage } from "curbline";
import {
  defined,
  type Fields,
  fields,
  identifier,
  isFields,
  objects,
  proseOf,
  string,
  textOf,
  timeOf,
} from "../logs/json.js";
import type { Format, RunBuilder } from "../logs/run.js";
import { total } from "../logs/usage.js";
import { isInjected, resultOf, traitsOf } from "./tools.js";

function usageIn({ tokens }: Fields): Usage | undefined {
  if (!isFields(tokens)) return undefined;
  return defined<Usage>({
    inputTokens: total(tokens.input, tokens.tool),
    outputTokens: total(tokens.output, tokens.thoughts),
    cachedInputTokens: total(tokens.cached) || undefined,
  });
}

function addCall({ name, args, id }: Fields, run: RunBuilder, nowMs: number | undefined) {
  const tool = string(name) ?? "";
  return run.call(tool, args, { id: identifier(id), nowMs, traits: traitsOf(tool) });
}

function patched(message: Fields, patch: Fields): Fields {
  const calls = new Map<unknown, Fields>(objects(message.toolCalls).map((call, index) => [call.id ?? index, call]));
  for (const call of objects(patch.toolCalls)) calls.set(call.id ?? call, { ...calls.get(call.id), ...call });
  return { ...message, ...patch, toolCalls: [...calls.values()] };
}

/** The journal writes a message again as it grows. A rewind is ignored, because those calls did run. */
function latestMessages(entries: Fields[]): { message: Fields; entry: Fields }[] {
  const messages = new Map<unknown, { message: Fields; entry: Fields }>();
  for (const entry of entries) {
    for (const message of [entry, ...objects(fields(entry.$set).messages)]) {
      if ("type" in message || "parts" in message) messages.set(message.id ?? message, { message, entry });
    }
    for (const patch of objects([entry.$patch, ...objects(fields(entry.$patch).updates)])) {
      const known = messages.get(patch.id);
      if (known) known.message = patched(known.message, patch);
    }
  }
  return [...messages.values()];
}

function readMessage(message: Fields, entry: Fields, run: RunBuilder): void {
  const nowMs = timeOf(message.timestamp);
  const content = message.parts ?? message.content;
  const parts = objects(content);
  if (message.type === "gemini" || message.role === "model") {
    run.turn({
      key: message.id,
      text: proseOf(content),
      usage: usageIn(message),
      model: string(message.model),
      nowMs,
      entry,
    });
  }
  for (const call of objects(message.toolCalls)) {
    const step = addCall(call, run, timeOf(call.timestamp) ?? nowMs);
    const part = objects([call.result].flat()).find((each) => isFields(each.functionResponse));
    const response = fields(part?.functionResponse).response ?? { output: call.result ?? call.resultDisplay };
    const ended = call.result || ["success", "error", "cancelled"].includes(String(call.status));
    if (ended) step.result = resultOf(fields(response), call.status);
  }
  if (message.toolCalls === undefined) {
    for (const call of objects(parts.map((part) => part.functionCall))) {
      addCall(call, run, nowMs);
    }
  }
  const answers = objects(parts.map((part) => part.functionResponse));
  for (const { id, response } of answers) {
    // The CLI makes up an id for a result whose call had none.
    const known = run.awaits(identifier(id));
    if (known || "parts" in message) run.result(known ? identifier(id) : undefined, resultOf(fields(response)));
  }
  if ((message.type ?? message.role) === "user" && answers.length === 0 && !isInjected(textOf(content)))
    run.user(textOf(content), { nowMs });
}

export const gemini: Format = {
  name: "Gemini CLI",
  owns: (entry) =>
    entry.type === "gemini" ||
    ("projectHash" in entry && !("messages" in entry)) ||
    objects(entry.parts).some((part) => isFields(part.functionCall)),
  companions: /\/\.gemini\/tmp\/[^/]+\/logs\.json$/,
  read(entries, run) {
    for (const { message, entry } of latestMessages(entries)) readMessage(message, entry, run);
  },
};
