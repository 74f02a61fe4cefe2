// OpenHands event streams: actions and the observations that they cause, and the SDK's later form,
// where each event has a `kind`.

import type { Result } from "curbline";
import {
  type Fields,
  fields,
  identifier,
  integer,
  isFields,
  objects,
  proseOf,
  string,
  textOf,
  timeOf,
  unpacked,
} from "../json.js";
import type { Format, RunBuilder } from "../run.js";
import { usageOf } from "../usage.js";

const NOT_CALLS = ["message", "system", "null", "recall", "change_agent_state", "condensation", "condensation_request"];

function resultOf(output: string, details: Fields, failed: boolean): Result {
  const exitCode = integer(details.exit_code ?? fields(details.metadata).exit_code);
  // -1 means that the command still runs.
  if (exitCode !== undefined && exitCode !== -1) return { output, exitCode };
  return failed ? { output, status: "failed" } : { output };
}

/** The arguments as the model gave them. The event's own lack some, and add the model's thought. */
function argsOf(event: Fields, metadata: Fields): unknown {
  const message = fields(objects(fields(metadata.model_response).choices)[0]?.message);
  const asked = objects(message.tool_calls).find((call) => call.id === metadata.tool_call_id);
  if (asked) return unpacked(fields(asked.function).arguments);
  const { thought: _, ...args } = fields(event.args);
  return event.action === "think" ? event.args : args;
}

function readClassic(event: Fields, run: RunBuilder, ids: Map<unknown, string | undefined>): void {
  const nowMs = timeOf(event.timestamp);
  const metadata = fields(event.tool_call_metadata);
  const action = string(event.action);
  if (action === "message" && event.source === "user") {
    run.user(textOf(fields(event.args).content ?? event.message), { nowMs });
  } else if (action === "message" && event.source === "agent") {
    run.turn({ text: proseOf(fields(event.args).content ?? event.message), nowMs });
  } else if (action && event.source !== "user" && event.source !== "environment" && !NOT_CALLS.includes(action)) {
    const id = identifier(metadata.tool_call_id ?? event.id);
    ids.set(event.id, id);
    const response = fields(metadata.model_response);
    run.turn({ key: response.id, text: string(fields(event.args).thought), usage: usageOf(response.usage), nowMs });
    run.call(string(metadata.function_name) ?? action, argsOf(event, metadata), { id, nowMs });
  } else if (string(event.observation) && event.observation !== "null" && event.observation !== "agent_state_changed") {
    const id = identifier(metadata.tool_call_id) ?? ids.get(event.cause);
    if (id === undefined && integer(event.cause) !== undefined) return;
    const extras = fields(event.extras);
    const result = resultOf(textOf(event.content), extras, event.observation === "error" || extras.error === true);
    run.result(id, event.observation === "user_rejected" ? { ...result, status: "rejected" } : result, nowMs);
  }
}

function readKinded(event: Fields, run: RunBuilder): void {
  const nowMs = timeOf(event.timestamp);
  const id = identifier(event.tool_call_id);
  if (event.kind === "ActionEvent") {
    const asked = fields(event.tool_call);
    run.turn({ key: event.llm_response_id, text: proseOf(event.thought), nowMs });
    run.call(string(event.tool_name), unpacked(fields(asked.function ?? asked).arguments) ?? event.action, {
      id,
      nowMs,
    });
  } else if (event.kind === "ObservationEvent") {
    const seen = fields(event.observation);
    run.result(id, resultOf(textOf(seen.content ?? seen.output), seen, Boolean(seen.is_error || seen.error)), nowMs);
  } else if (event.kind === "AgentErrorEvent") {
    run.result(id, { status: "failed", error: textOf(event.error) }, nowMs);
  } else if (event.kind === "UserRejectObservation") {
    run.result(id, { status: "rejected", output: textOf(event.rejection_reason) }, nowMs);
  } else if (event.kind === "MessageEvent" && event.source === "user") {
    run.user(textOf(fields(event.llm_message).content), { nowMs });
  } else if (event.kind === "MessageEvent" && event.source === "agent") {
    run.turn({ key: event.llm_response_id, text: proseOf(fields(event.llm_message).content), nowMs });
  }
}

/** A conversation may also be a folder with one file an event, whose name holds its number. */
export const EVENT_FILE = /^(?:event-)?(\d+)(?:-[\w-]+)?\.json$/;

export const openhands: Format = {
  name: "OpenHands",
  owns: (entry) =>
    (typeof entry.action === "string" && isFields(entry.args) && ("source" in entry || "message" in entry)) ||
    (typeof entry.observation === "string" && isFields(entry.extras)) ||
    ("source" in entry && /^(Action|Observation|Message|SystemPrompt)Event$/.test(string(entry.kind) ?? "")),
  read(events, run) {
    const ids = new Map<unknown, string | undefined>();
    for (const event of events) {
      if ("kind" in event) readKinded(event, run);
      else readClassic(event, run, ids);
    }
  },
};
