// The guard's side of one connection to an MCP server, for the client wrapper and the proxy alike.

import type { AnyGuard, Call, Result } from "curbline";
import { mediaLine } from "../../kit/blocks.js";
import { type AdapterOptions, type Admission, Referee, type Settlement, VOICE } from "../../kit/referee.js";
import { mirrors, spread, textOf } from "./content.js";
import { dig, errorResult, type Json } from "./shapes.js";
import { Tasks } from "./tasks.js";
import { type Ticket, Turns } from "./turns.js";

/** A `tools/call` that the guard has decided on. */
export interface Pending extends Admission {
  key: string;
  ticket: Ticket;
}

/** What to hand on, which is the very value that came in when nothing had to change. */
export interface Guarded {
  value: Json;
  settled: Settlement;
}

export interface SessionOptions extends AdapterOptions {
  /** Believes a server that calls a tool read-only or idempotent. Absent: only hints of the opposite count. */
  trustAnnotations?: boolean | undefined;
}

const MOST_PAUSED = 64;
const SHOWN_ARGUMENTS = 2000;

export class Session {
  readonly referee: Referee;
  readonly tasks = new Tasks();
  /** The trait `server`. */
  server: string | undefined;
  readonly #guard: AnyGuard;
  readonly #turns: Turns;
  readonly #hints = new Map<string, NonNullable<Call["traits"]>>();
  readonly #trusting: boolean;
  #paused: Pending[] = [];

  constructor(guard: AnyGuard, options: SessionOptions) {
    this.#trusting = options.trustAnnotations === true;
    this.referee = new Referee(guard, options);
    this.#guard = guard;
    this.#turns = Turns.of(guard, options.agent);
  }

  /** Takes in a page of `tools/list`. The protocol's defaults are not hints: a server that says nothing may not know. */
  learn(listing: unknown): void {
    const tools = dig(listing, "tools");
    // A hint of `true` loosens the guard, and the protocol calls every hint untrusted.
    const counts = (hint: unknown): hint is boolean => hint === false || (hint === true && this.#trusting);
    for (const tool of Array.isArray(tools) ? tools : []) {
      const [readOnly, idempotent] = ["readOnlyHint", "idempotentHint"].map((hint) => dig(tool, "annotations", hint));
      this.#hints.set(String(dig(tool, "name")), {
        ...(counts(readOnly) && { readOnly }),
        // The protocol gives this hint no meaning on a tool that only reads.
        ...(counts(idempotent) && readOnly !== true && { idempotent }),
      });
    }
  }

  /** Decides on a call. One that resumes a paused call is that call again, and so no repeat. */
  async admit(tool: string, args: unknown): Promise<Pending> {
    const key = keyOf(tool, args);
    const ticket = this.#turns.begin(key);
    const index = this.#paused.findIndex((paused) => paused.key === key);
    const [resumed] = index < 0 ? [] : this.#paused.splice(index, 1);
    const traits = { ...this.#hints.get(tool), ...(this.server && { server: this.server }) };
    const call = resumed?.call ?? { tool, args: args ?? {}, id: ticket.id, turn: await ticket.turn, traits };
    return { ...(await this.referee.admit(call)), key, ticket };
  }

  /** Sets aside a call for which the server wants more input. Nothing has happened yet, so nothing is recorded. */
  pause(pending: Pending): void {
    pending.ticket.done();
    this.#paused = [...this.#paused.slice(1 - MOST_PAUSED), pending];
  }

  /** The parameters of the elicitation that puts an `ask` to the user. */
  question({ call, verdict }: Pending): Json {
    const args = JSON.stringify(this.mask(call.args));
    const cut = args.length - SHOWN_ARGUMENTS;
    const shown = cut > 0 ? `${args.slice(0, SHOWN_ARGUMENTS)} (and ${cut} more characters)` : args;
    const message = `${VOICE}Allow this call of ${JSON.stringify(call.tool)}?\n${shown}\nYou are asked because: ${verdict?.reason}`;
    return { message, requestedSchema: { type: "object", properties: {} } };
  }

  /** Decides again with the user's answer to the elicitation. A question that was dismissed stays an `ask`. */
  async answer(pending: Pending, reply: unknown): Promise<Pending> {
    const action = dig(reply, "action");
    if (action !== "accept" && action !== "decline") return pending;
    const { key, ticket } = pending;
    return { ...(await this.referee.admit(pending.call, action === "accept")), key, ticket };
  }

  /** Records a tool result, and gives it as the model may see it. */
  async result(pending: Pending, result: Json): Promise<Guarded> {
    // Servers of the protocol's first draft answer with a `toolResult` and nothing else.
    const member =
      result.structuredContent === undefined && "toolResult" in result ? "toolResult" : "structuredContent";
    const { content, [member]: structured } = result;
    const blocks = Array.isArray(content) ? content : [];
    const texts = blocks.flatMap((block) => textOf(block) ?? []);
    const media = blocks.filter((block) => textOf(block) === undefined);
    const text = texts.join("\n");
    const status = result.isError === true ? "failed" : "completed";
    const extras = [
      ...(structured === undefined || texts.some((each) => mirrors(each, structured))
        ? []
        : [JSON.stringify(structured)]),
      ...(media.length > 0 ? [mediaLine(media)] : []),
    ];
    const { output: _, ...described } = this.referee.returned(pending.call, result);
    const settled = await this.settle(pending, { status, ...described, output: [...texts, ...extras].join("\n") });
    if (!settled.verdict) return { value: errorResult(settled.advice), settled };

    let value = result;
    const notes = [settled.advice];
    if (settled.changed) {
      const show = (part: string) => this.#show(part);
      value = { ...result, content: spread(blocks, extras.length > 0 ? show(text) : settled.text, show) };
      if (structured !== undefined) {
        const shown = this.#guard.mask(structured);
        const fits = typeof shown.value === typeof structured;
        value[member] = fits ? shown.value : undefined;
        if (shown.clipped) notes.unshift(`${VOICE}The call ran. Its structured result was too long, and is cut short.`);
        // A client rejects a success that lacks the structured result which the tool declared.
        if (!fits) value.isError = true;
      }
    }
    // A server that does not follow the protocol may put its output anywhere.
    if (structured === undefined && !Array.isArray(content)) value = this.mask(result);
    const note = notes.filter(Boolean).join("\n");
    if (note)
      value = {
        ...value,
        content: [...(Array.isArray(value.content) ? value.content : []), { type: "text", text: note }],
      };
    return { value, settled };
  }

  /** Records a failure of the protocol, and gives its `message` and `data` as the model may see them. */
  async error(pending: Pending, error: Json, failure?: Result): Promise<Guarded> {
    const message = String(error.message ?? "");
    const code = typeof error.code === "number" || typeof error.code === "string" ? { code: error.code } : {};
    const settled = await this.settle(pending, failure ?? { status: "failed", error: { message, ...code } });
    if (!settled.verdict) return { value: { ...code, message: settled.advice }, settled };
    const shown = [this.#show(message), settled.advice].filter(Boolean).join("\n\n");
    const data = error.data === undefined ? undefined : this.#guard.mask(error.data).value;
    return { value: shown === message && data === error.data ? error : { ...error, message: shown, data }, settled };
  }

  /** Records how a call ended. */
  async settle(pending: Pending, result: Result): Promise<Settlement> {
    const settled = await this.referee.settle(pending, result);
    pending.ticket.done();
    return settled;
  }

  /** A value with its secrets masked, and nothing cut. */
  mask<Value>(value: Value): Value {
    return this.#guard.mask(value, { maxBytes: false }).value as Value;
  }

  #show(text: string): string {
    return String(this.#guard.mask(text).value);
  }
}

/** Equal for calls with the same tool and arguments, as a client sends them again. */
export function keyOf(tool: string, args: unknown): string {
  try {
    const text = JSON.stringify([tool, args ?? {}]);
    return text.length > 256 ? `${text.length}${mediaLine(text)}` : text;
  } catch {
    return tool;
  }
}
