// Codex rollouts: items of OpenAI's Responses API, each wrapped with a time. The same items without
// the wrapper are early rollouts, and what the OpenAI Agents SDK keeps as its history.

import type { Usage } from "curbline";
import { type Fields, fields, identifier, isFields, proseOf, string, textOf, timeOf, unpacked } from "../logs/json.js";
import type { CallStep, Format, RunBuilder } from "../logs/run.js";
import { usageOf } from "../logs/usage.js";
import { callOfItem, callsInScript, type InnerCall, scriptResult } from "./scripts.js";
import { finishedItem, INJECTED, resultOf, traitsOf } from "./tools.js";

const typeOf = (item: Fields) => string(item.type) ?? "";
const isCall = (item: Fields) => typeOf(item).endsWith("_call");
const isOutput = (item: Fields) => /_call_(output|result)$/.test(typeOf(item));

class Rollout {
  readonly #run: RunBuilder;
  /** In another agent's items, a tool's name says nothing. */
  readonly #isCodex: boolean;
  /** No field marks a turn: a new one starts when the model speaks after a result or a user. */
  #answering = false;
  #model: string | undefined;
  /** Some versions log an answer's usage before the answer. */
  #usageAhead: Usage | undefined;
  /** The thread's tokens at the last count, which is logged more than once. */
  #counted: unknown;
  #hasUsageRecords = false;
  readonly #ids = new Set<string | undefined>();
  /** The latest script of code mode, and whether the rollout has noted any of its calls. */
  #script: { step: CallStep; source: string; noted: boolean } | undefined;

  constructor(run: RunBuilder, isCodex: boolean) {
    this.#isCodex = isCodex;
    this.#run = run;
  }

  take(entry: Fields): void {
    const { payload } = entry;
    if (entry.object === "response") {
      for (const item of [entry.output].flat().filter(isFields)) this.#item(item, entry);
      this.#run.more({ usage: usageOf(entry.usage) });
    } else if (!isFields(payload)) this.#item(entry, entry);
    else if (entry.type === "response_item") this.#item(payload, entry);
    else this.#note(payload, entry);
  }

  #note(payload: Fields, entry: Fields): void {
    if (entry.type === "session_meta" || entry.type === "turn_context") {
      this.#run.workIn(string(payload.cwd));
      this.#model = string(payload.model) ?? this.#model;
    } else if (entry.type === "token_usage_record") {
      this.#hasUsageRecords = true;
      this.#spend(payload.usage);
    } else if (payload.type === "token_count" && isFields(payload.info) && !this.#hasUsageRecords) {
      const counted = fields(payload.info.total_token_usage).total_tokens;
      if (counted !== this.#counted) this.#spend(payload.info.last_token_usage);
      this.#counted = counted;
    }
    const item = finishedItem(entry);
    const inner = this.#script && !this.#ids.has(identifier(item.id)) && callOfItem(item);
    if (!inner || !this.#script) return;
    this.#script.noted = true;
    this.#inner(inner, identifier(item.id), timeOf(payload.started_at_ms));
  }

  #spend(figures: unknown): void {
    const last = this.#run.answers.at(-1);
    if (last && !last.turn.usage) this.#run.more({ usage: usageOf(figures) });
    else this.#usageAhead = usageOf(figures);
  }

  #item(item: Fields, entry: Fields): void {
    const nowMs = timeOf(entry.timestamp);
    const id = identifier(item.call_id ?? item.callId ?? item.id);
    if ((isCall(item) || item.role === "assistant") && !this.#answering) {
      this.#run.turn({ usage: this.#usageAhead, model: this.#model, nowMs, entry });
      this.#usageAhead = undefined;
      this.#answering = true;
    }
    if (isCall(item)) this.#call(item, id, nowMs);
    else if (isOutput(item)) this.#output(item, id, nowMs);
    else if (item.role === "assistant") this.#run.more({ text: proseOf(item.content) });
    else if (item.role === "user") {
      this.#answering = false;
      if (!INJECTED.test(textOf(item.content))) this.#run.user(textOf(item.content), { nowMs });
    }
  }

  #call(item: Fields, id: string | undefined, nowMs: number | undefined): void {
    const args = item.input === undefined ? (unpacked(item.arguments) ?? item.action) : { input: item.input };
    const tool = string(item.name) ?? typeOf(item).slice(0, -"_call".length);
    const known = this.#isCodex && { traits: traitsOf(tool) };
    const step = this.#run.call(tool, args, { id, nowMs, ...known });
    this.#ids.add(id);
    if (tool === "exec" && typeof item.input === "string") this.#script = { step, source: item.input, noted: false };
  }

  #output(item: Fields, id: string | undefined, nowMs: number | undefined): void {
    this.#answering = false;
    const { content, success } = fields(item.output);
    const text = textOf(content ?? item.output);
    const script = this.#script;
    if (script === undefined || script.step.call.id !== id || script.step.result) {
      this.#run.result(id, resultOf(text, success), nowMs);
      return;
    }
    script.step.result = scriptResult(text);
    const spelled = script.noted ? [] : callsInScript(script.source);
    const isOnlyCall = spelled.length === 1 && script.source.split("tools.").length === 2;
    for (const inner of spelled)
      this.#inner(isOnlyCall ? { ...inner, result: script.step.result } : inner, undefined, nowMs);
    if (script.noted || isOnlyCall) this.#run.drop(script.step);
  }

  #inner({ tool, args, result }: InnerCall, id: string | undefined, nowMs: number | undefined): void {
    const step = this.#run.call(tool, args, { id, nowMs, traits: traitsOf(tool) });
    if (result) step.result = result;
  }
}

function readItems(entries: Fields[], run: RunBuilder, isCodex: boolean): void {
  const rollout = new Rollout(run, isCodex);
  for (const entry of entries) rollout.take(entry);
}

export const codex: Format = {
  name: "Codex",
  owns: (entry) =>
    (isFields(entry.payload) && ["session_meta", "response_item", "turn_context"].includes(typeOf(entry))) ||
    entry.record_type === "state",
  read: (entries, run) => readItems(entries, run, true),
};

export const responses: Format = {
  name: "OpenAI Responses items",
  owns: (entry) => (isCall(entry) || isOutput(entry)) && ("call_id" in entry || "callId" in entry),
  read: (entries, run) => readItems(entries, run, false),
};
