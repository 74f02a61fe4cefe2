// Guards the tool calls of an MCP client, of SDK 1.x or 2.x. It imports neither.

import type { AnyGuard } from "curbline";
import { type AdapterOptions, checkAdapterOptions, thrown } from "../kit/referee.js";
import { CurblineRefusal } from "../kit/refusal.js";
import { type Pending, Session } from "./mcp/session.js";
import { dig, errorResult, isObject, type Json, URL_ELICITATION } from "./mcp/shapes.js";

/** What `guardClient` needs of a client. */
export interface McpClient {
  callTool(...args: never[]): Promise<unknown>;
  listTools(...args: never[]): Promise<unknown>;
}

export interface GuardClientOptions extends AdapterOptions {
  /** Tools that name the same server share one transport breaker. Absent: the name that the server gives. */
  server?: string | undefined;
}

type Method = (...args: unknown[]) => unknown;

/**
 * The same client, with `callTool` guarded. A refusal is a result with `isError`, for the model.
 * A halt throws `CurblineRefusal`. List the tools through it, so that it learns their annotations.
 */
export function guardClient<Client extends McpClient>(
  guard: AnyGuard,
  client: Client,
  options: GuardClientOptions = {},
): Client {
  if (typeof client?.callTool !== "function") throw new TypeError("expected an MCP client");
  checkAdapterOptions(options, "server");
  const session = new Session(guard, options);
  const invoke = (name: string, args: unknown[]) =>
    (Reflect.get(client, name) as Method | undefined)?.apply(client, args);

  async function call(name: string, args: unknown[], params: unknown): Promise<unknown> {
    const tool = dig(params, "name");
    if (typeof tool !== "string") throw new TypeError("expected the tool's `name`");
    // The SDKs differ in where the options stand.
    const signal = args
      .slice(1)
      .map((arg) => dig(arg, "signal"))
      .find(Boolean) as AbortSignal | undefined;
    session.server = options.server ?? (dig(invoke("getServerVersion", []), "name") as string | undefined);
    let pending = await session.admit(tool, dig(params, "arguments"));
    try {
      if (pending.action === "ask")
        pending = await session.answer(pending, await elicit(client, session.question(pending), signal));
      if (pending.action === "halt") throw halted(pending, pending.message);
      if (pending.action !== "run") return errorResult(pending.message);

      let result: unknown;
      try {
        result = await invoke(name, args);
      } catch (error) {
        throw await failed(pending, error, signal);
      }
      if (!isObject(result) || result.resultType === "input_required") {
        session.pause(pending);
        return result;
      }
      const { value, settled } = await session.result(pending, result);
      if (settled.halt) throw halted(settled, settled.advice);
      return value;
    } finally {
      pending.ticket.done();
    }
  }

  /** What to throw: the SDK's own error, so that its class and code survive, with its words guarded. */
  async function failed(pending: Pending, error: unknown, signal: AbortSignal | undefined): Promise<unknown> {
    if (dig(error, "code") === URL_ELICITATION) {
      session.pause(pending);
      return error;
    }
    if (!isObject(error) || signal?.aborted) {
      await session.settle(pending, thrown(error, signal));
      return error;
    }
    const { value, settled } = await session.error(pending, error, thrown(error, signal));
    if (settled.halt) return halted(settled, settled.advice);
    const stack = String(error.stack).replace(String(error.message), () => String(value.message));
    const guarded = { message: value.message, stack, ...("data" in error && { data: value.data }) };
    for (const [key, each] of Object.entries(guarded)) {
      Reflect.defineProperty(error, key, { value: each, writable: true, configurable: true });
    }
    return error;
  }

  async function list(name: string, args: unknown[]): Promise<unknown> {
    const listing = await invoke(name, args);
    session.learn(listing);
    return listing;
  }

  const guarded: Record<string, Method> = {
    callTool: (...args) => call("callTool", args, args[0]),
    listTools: (...args) => list("listTools", args),
    request(...args) {
      const method = dig(args[0], "method");
      if (method === "tools/call") return call("request", args, dig(args[0], "params"));
      return method === "tools/list" ? list("request", args) : invoke("request", args);
    },
  };
  return new Proxy(client, {
    get(target, key) {
      if (typeof key === "string" && Object.hasOwn(guarded, key)) return guarded[key];
      const value: unknown = Reflect.get(target, key);
      // Bound, so that private fields work. A handler that the user has set must come back as itself.
      return typeof value === "function" && key !== "constructor" && !Object.hasOwn(target, key)
        ? value.bind(target)
        : value;
    },
  });
}

function halted({ verdict, cause }: Pick<Pending, "verdict" | "cause">, message: string): CurblineRefusal {
  return new CurblineRefusal("halt", message, verdict ? { verdict } : { cause });
}

/** Asks through the client's own elicitation handler. The SDKs have no public way to it; without one, nobody answers. */
async function elicit(client: object, params: Json, signal = new AbortController().signal): Promise<unknown> {
  const method = "elicitation/create";
  const handlers: unknown = Reflect.get(client, "_requestHandlers");
  const handler: Method | undefined = handlers instanceof Map ? handlers.get(method) : undefined;
  const id = "curbline";
  try {
    return await handler?.(
      { jsonrpc: "2.0", id, method, params },
      { signal, requestId: id, mcpReq: { id, method, signal } },
    );
  } catch {
    return undefined;
  }
}
