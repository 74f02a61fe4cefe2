// The proxy's way back: what the server says about a tool call is recorded and guarded.
//
// A line is rewritten only when something in it has to change, and then only that member. What
// cannot be tied to a request may still be a tool's output, so it is masked.

import { sayBroken } from "../../kit/referee.js";
import { asStandardJson, rawEntries, rawMember, rewrite, withMembers } from "./raw-json.js";
import { Requests } from "./requests.js";
import type { Pending, Session } from "./session.js";
import { dig, isObject, type Json, URL_ELICITATION } from "./shapes.js";
import { abandoned } from "./tasks.js";

/** A request of the client's that the server has not answered. */
export interface Awaited {
  method: string;
  /** The tool call whose result the answer will hold. */
  pending?: Pending | undefined;
  /** When a tool call went to the server. Absent once it is cancelled. */
  sentMs?: number | undefined;
}

const INTERNAL_ERROR = -32603;

export class Replies {
  readonly awaited = new Requests<Awaited>();
  readonly #complaints = new Set<string>();

  constructor(
    private readonly session: Session,
    private readonly onWarning: (message: string) => void,
  ) {}

  /** The line to hand to the client. */
  async guard(line: Uint8Array): Promise<Uint8Array | string> {
    const written = new TextDecoder().decode(line);
    if (!written.trim()) return line;
    const read = asStandardJson(written);
    if (!read || typeof read.value !== "object") {
      this.#complain("the server wrote a line that is no JSON-RPC message; it is masked, but recorded for no call");
      const shown = this.session.mask(written);
      return shown === written ? line : shown;
    }
    const { text, value } = read;
    if (text !== written)
      this.#complain("the server wrote `NaN` or `Infinity`, which is not JSON; it is read as `null`");
    const before = Array.isArray(value) ? rawEntries(text).map(([, item]) => item) : [text];
    const after: string[] = [];
    for (const [index, item] of before.entries())
      after.push(await this.#message(item, Array.isArray(value) ? value[index] : value));
    if (after.every((item, index) => item === before[index])) return line;
    return Array.isArray(value) ? `[${after.join(",")}]\n` : `${after[0]?.trim()}\n`;
  }

  #complain(message: string): void {
    if (!this.#complaints.has(message)) this.onWarning(message);
    this.#complaints.add(message);
  }

  async #message(text: string, value: unknown): Promise<string> {
    if (!isObject(value)) return this.#masked(text, value);
    const isAnswer = "result" in value || "error" in value;
    const id = isAnswer ? rawMember(text, "id") : undefined;
    try {
      if (id !== undefined) return await this.#answer(text, value, this.awaited.take(id));
      if (isAnswer || value.method === undefined) return this.#masked(text, value);
      return String(value.method).startsWith("notifications/tasks") ? await this.#task(text, value, "params") : text;
    } catch (cause) {
      // What could not be checked is withheld.
      const error = JSON.stringify({ code: INTERNAL_ERROR, message: sayBroken(cause) });
      return `{"jsonrpc":"2.0","id":${id ?? "null"},"error":${error}}`;
    }
  }

  async #answer(text: string, value: Json, request: Awaited | undefined): Promise<string> {
    if (!request) return this.#masked(text, value);
    const { result } = value;
    const name =
      dig(result, "serverInfo", "name") ?? dig(result, "_meta", "io.modelcontextprotocol/serverInfo", "name");
    if (typeof name === "string" && name) this.session.server = name;
    const { method, pending } = request;
    if (method === "tools/list") this.session.learn(result);
    // A task may be older than the proxy.
    if (!pending && method === "tasks/result") return this.#masked(text, value);
    if (!pending) return method.startsWith("tasks/") ? this.#task(text, value, "result") : text;

    if (dig(result, "resultType") === "input_required" || dig(value, "error", "code") === URL_ELICITATION) {
      this.session.pause(pending);
      return text;
    }
    if (this.session.tasks.start(pending, result) && dig(result, "content") === undefined) {
      return this.#task(text, value, "result");
    }
    return this.#outcome(text, value, pending);
  }

  /** Guards the outcome inside a task's status, which is the member `key` of a message. */
  async #task(text: string, value: Json, key: string): Promise<string> {
    const task = value[key];
    const pending = this.session.tasks.of(task);
    if (!pending || !isObject(task)) return this.#masked(text, value);
    if (task.result === undefined && task.error === undefined) {
      const ending = abandoned(task);
      if (ending) await this.session.settle(pending, ending);
      return this.#masked(text, value);
    }
    const before = rawMember(text, key) ?? "{}";
    const after = await this.#outcome(before, task, pending);
    return after === before ? text : withMembers(text, { [key]: after });
  }

  /** Guards the `result` or `error` of `holder`. */
  async #outcome(text: string, holder: Json, pending: Pending): Promise<string> {
    const key = holder.error === undefined || holder.error === null ? "result" : "error";
    const before = holder[key];
    if (!isObject(before)) {
      this.#complain(
        `the server answered a call with ${key === "error" ? "an `error`" : "a `result`"} that is no object`,
      );
      const settled = await this.session.settle(pending, {
        output: before,
        ...(key === "error" && { status: "failed" }),
      });
      return settled.changed ? withMembers(text, { [key]: JSON.stringify(settled.output) }) : text;
    }
    const { value } = await this.session[key](pending, before);
    if (value === before) return text;
    const after = { ...value, ...("resultType" in before && { resultType: before.resultType }) };
    return withMembers(text, { [key]: rewrite(rawMember(text, key) ?? "{}", before, after) });
  }

  #masked(text: string, value: unknown): string {
    const shown = this.session.mask(value);
    return shown === value ? text : JSON.stringify(shown);
  }
}
