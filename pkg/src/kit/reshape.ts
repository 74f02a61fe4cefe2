// The engine answers with text, but a tool's caller expects the value that the tool returned.

import { toJson } from "../wasm/json.js";
import { OUTPUT_BYTES } from "../wasm/request.js";

/** `value` itself when `text` says the same, else its masked copy, else (once clipped) `text`. */
export function reshape(value: unknown, text: string): unknown {
  if (typeof value === "string") return text;
  try {
    if (value === undefined) return value;
    const json = toJson(value, OUTPUT_BYTES);
    if (json === text) return value;
    const original: unknown = JSON.parse(json);
    // A date is JSON text, which the engine shows without quotes.
    if (original === text || (text === "" && isEmpty(original))) return value;
    if (isMcpResult(original)) return saysAll(text, original) ? value : text;
    const shown: unknown = JSON.parse(text);
    return sameJson(original, shown) ? value : shown;
  } catch {
    return text;
  }
}

interface McpResult {
  content: { type: string; text?: unknown }[];
}

/** The engine shows an MCP result as the words of its blocks, which may be JSON of another shape. */
function isMcpResult(json: unknown): json is McpResult {
  const content = (json as Partial<McpResult> | null)?.content;
  return (
    Array.isArray(content) &&
    content.every((block) => typeof block?.type === "string") &&
    Object.keys(json as object).every((key) => /^(content|isError|structuredContent|_meta|resultType)$/.test(key))
  );
}

/** Whether a result has nothing but text blocks, and `text` has each of them whole. */
function saysAll(text: string, result: McpResult): boolean {
  const isShown = (block: McpResult["content"][number]) =>
    Object.keys(block).length === 2 && typeof block.text === "string" && text.includes(block.text);
  return !("structuredContent" in result || "_meta" in result) && result.content.every(isShown);
}

function isEmpty(json: unknown): boolean {
  return typeof json === "object" && Object.keys(json ?? {}).length === 0;
}

function sameJson(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  const entries = Object.entries(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    entries.length === Object.keys(b).length &&
    entries.every(([key, item]) => sameJson(item, (b as Record<string, unknown>)[key]))
  );
}
