// The few parts of MCP that the guard reads. They come from a peer, so every field may be anything.

export type Json = Record<string, unknown>;

export function isObject(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value at a path of keys, or `undefined`. */
export function dig(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((found, key) => (isObject(found) ? found[key] : undefined), value);
}

/** The error with which a 2025 server sends the user to a web page, before the call is made again. */
export const URL_ELICITATION = -32042;

/** A tool result that says why the call did not run. */
export function errorResult(text: string): Json {
  return { content: [{ type: "text", text }], isError: true };
}
