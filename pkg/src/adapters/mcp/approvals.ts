// How the proxy puts an `ask` to the person behind the client.
//
// Until 2025 a server sent the client a request. Since 2026 it answers `input_required`, and the
// client sends the call again with the reply. Either way the server must see nothing of it.

import type { Message } from "./messages.js";
import { rawMember, withMembers } from "./raw-json.js";
import type { Pending } from "./session.js";
import { dig, isObject, type Json } from "./shapes.js";

const METHOD = "elicitation/create";
const CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
const MOST_OPEN = 64;

/** Whether the message is of the protocol's 2026 revision, in which each request says what the client can do. */
export function isModern({ value }: Message): boolean {
  return dig(value, "params", "_meta", "io.modelcontextprotocol/protocolVersion") !== undefined;
}

/** Adds a field to the question's form. A client may accept a form that has none with nobody asked, as Codex does. */
export function withConsent(question: Json): Json {
  const allow = { type: "boolean", title: "Allow this call" };
  return { ...question, requestedSchema: { type: "object", properties: { allow }, required: ["allow"] } };
}

/** The reply to such a form, as if to a plain question. To accept it without filling it in is no answer. */
export function consent(reply: unknown): unknown {
  if (dig(reply, "action") !== "accept") return reply;
  const allow = dig(reply, "content", "allow");
  return { action: allow === true ? "accept" : allow === false ? "decline" : "cancel" };
}

export class Approvals {
  /** From `initialize`. */
  capabilities: unknown;
  /** Random, so that no id of the server's is taken for one of these. */
  readonly #prefix = `curbline-${crypto.randomUUID()}-`;
  #count = 0;
  readonly #requested = new Map<string, (reply: unknown) => void>();
  readonly #embedded = new Map<string, { pending: Pending; params: string }>();

  constructor(private readonly send: (message: Json) => void) {}

  /** Whether the client that sent `message` can show a form. */
  offered(message: Message): boolean {
    const offer = dig(
      isModern(message) ? dig(message.value, "params", "_meta", CAPABILITIES) : this.capabilities,
      "elicitation",
    );
    return isObject(offer) && ("form" in offer || !("url" in offer));
  }

  /** Sends the question as a request. Once it is withdrawn, `onReply` is not called. */
  request(params: Json, onReply: (reply: unknown) => void): { withdraw(): void } {
    const id = this.#prefix + ++this.#count;
    this.#requested.set(id, onReply);
    this.send({ jsonrpc: "2.0", id, method: METHOD, params });
    return {
      withdraw: () => {
        if (this.#requested.delete(id))
          this.send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: id } });
      },
    };
  }

  /** Takes the client's reply to such a request. `false` for any other message. */
  takeReply({ value }: Message): boolean {
    const { id, method, result } = value;
    if (method !== undefined || typeof id !== "string" || !id.startsWith(this.#prefix)) return false;
    this.#requested.get(id)?.(result);
    this.#requested.delete(id);
    return true;
  }

  /** The result that carries the question. */
  embed(params: Json, pending: Pending, message: Message): Json {
    const requestState = this.#prefix + ++this.#count;
    this.#embedded.set(requestState, { pending, params: rawMember(message.text, "params") ?? "{}" });
    const [oldest = ""] = this.#embedded.keys();
    if (this.#embedded.size > MOST_OPEN) this.#embedded.delete(oldest);
    return { resultType: "input_required", inputRequests: { curbline: { method: METHOD, params } }, requestState };
  }

  /** For a call that comes back with a reply: the call as it was asked about, under its new id. */
  resume({ text, value }: Message): { pending: Pending; reply: unknown; text: string } | undefined {
    const state = dig(value, "params", "requestState");
    const asked = typeof state === "string" ? this.#embedded.get(state) : undefined;
    if (!asked) return undefined;
    this.#embedded.delete(state as string);
    // The progress token in `_meta` belongs to the new request.
    const params = withMembers(asked.params, { _meta: rawMember(rawMember(text, "params") ?? "{}", "_meta") });
    const reply = dig(value, "params", "inputResponses", "curbline");
    return { pending: asked.pending, reply, text: withMembers(text, { params }) };
  }
}
