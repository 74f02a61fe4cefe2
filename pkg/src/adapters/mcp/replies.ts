// The proxy's way back: what the server says about a tool call is recorded and guarded.
//
// A line is rewritten only when something in it has to change, and then only that member.

import { sayBroken } from "../../kit/referee.js";
import { rawEntries, rawMember, rewrite, withMembers } from "./raw-json.js";
import { Requests } from "./requests.js";
import type { Pending, Session } from "./session.js";
import { dig, isObject, type Json, URL_ELICITATION } from "./shapes.js";

/** A request of the client's that the server has not answered. */
export interface Awaited {
  method: string;
  /** The tool call whose result the answer will hold. */
  pending?: Pending | undefined;
}

const MOST_TASKS = 1024;
const INTERNAL_ERROR = -32603;

export class Replies {
  readonly awaited = new Requests<Awaited>();
  /** Calls that the server runs as tasks, whose results come in later messages. */
  readonly tasks = new Map<unknown, Pending>();

  constructor(private readonly session: Session) {}

  /** The line to hand to the client. */
  async guard(line: Uint8Array): Promise<Uint8Array | string> {
    if (this.awaited.isEmpty && this.tasks.size === 0) return line;
    const text = new TextDecoder().decode(line);
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch {
      return line;
    }
    const before = Array.isArray(value) ? rawEntries(text).map(([, item]) => item) : [text];
    const after: string[] = [];
    for (const [index, item] of before.entries())
      after.push(await this.#message(item, Array.isArray(value) ? value[index] : value));
    if (after.every((item, index) => item === before[index])) return line;
    return Array.isArray(value) ? `[${after.join(",")}]\n` : `${after[0]}\n`;
  }

  async #message(text: string, value: unknown): Promise<string> {
    if (!isObject(value)) return text;
    const isAnswer = "id" in value && ("result" in value || "error" in value);
    const id = isAnswer ? rawMember(text, "id") : undefined;
    try {
      if (id !== undefined) return await this.#answer(text, value, this.awaited.take(id));
      return String(value.method).startsWith("notifications/tasks") ? await this.#task(text, value, "params") : text;
    } catch (cause) {
      // What could not be checked is withheld.
      const error = JSON.stringify({ code: INTERNAL_ERROR, message: sayBroken(cause) });
      return `{"jsonrpc":"2.0","id":${id ?? "null"},"error":${error}}`;
    }
  }

  async #answer(text: string, value: Json, request: Awaited | undefined): Promise<string> {
    const { result } = value;
    const name =
      dig(result, "serverInfo", "name") ?? dig(result, "_meta", "io.modelcontextprotocol/serverInfo", "name");
    if (typeof name === "string" && name) this.session.server = name;
    if (request?.method === "tools/list") this.session.learn(result);
    const pending = request?.pending;
    if (!pending) return request?.method.startsWith("tasks/") ? this.#task(text, value, "result") : text;

    if (dig(result, "resultType") === "input_required" || dig(value, "error", "code") === URL_ELICITATION) {
      this.session.pause(pending);
      return text;
    }
    const taskId = dig(result, "resultType") === "task" ? dig(result, "taskId") : dig(result, "task", "taskId");
    if (taskId !== undefined) {
      pending.ticket.done();
      this.tasks.set(taskId, pending);
      if (this.tasks.size > MOST_TASKS) this.tasks.delete(this.tasks.keys().next().value);
      if (dig(result, "content") === undefined) return this.#task(text, value, "result");
    }
    return this.#outcome(text, value, pending);
  }

  /** Guards the outcome inside a task's status, which is the member `key` of a message. */
  async #task(text: string, value: Json, key: string): Promise<string> {
    const task = value[key];
    const pending = this.tasks.get(dig(task, "taskId"));
    if (!pending || !isObject(task)) return text;
    const before = rawMember(text, key) ?? "{}";
    const after = await this.#outcome(before, task, pending);
    return after === before ? text : withMembers(text, { [key]: after });
  }

  /** Guards the `result` or `error` of `holder`. */
  async #outcome(text: string, holder: Json, pending: Pending): Promise<string> {
    const key = isObject(holder.error) ? "error" : "result";
    const before = holder[key];
    if (!isObject(before)) {
      pending.ticket.done();
      return text;
    }
    const { value } = await this.session[key](pending, before);
    if (value === before) return text;
    const after = { ...value, ...("resultType" in before && { resultType: before.resultType }) };
    return withMembers(text, { [key]: rewrite(rawMember(text, key) ?? "{}", before, after) });
  }
}
