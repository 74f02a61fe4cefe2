// Reads a client's line so strictly that no server can find in it a call that the guard did not see.
//
// Parsers differ: some keep the first of two equal keys, some match keys in any case, some skip bytes
// that are not UTF-8, and some end a line at a carriage return. A line that could mean two things stops here.

import { duplicateKey, rawEntries } from "./raw-json.js";
import { dig, isObject, type Json } from "./shapes.js";

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
const INVALID_PARAMS = -32602;

export interface Message {
  text: string;
  value: Json;
  /** As written. Absent in a notification. */
  id: string | undefined;
  isCall: boolean;
  /** Why it must not reach the server. */
  fault: { code: number; message: string } | undefined;
}

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** The messages of a line, or `undefined` when it is not one line of JSON. */
export function readLine(line: Uint8Array): { messages: Message[]; isBatch: boolean } | undefined {
  let text: string;
  let value: unknown;
  try {
    text = decoder.decode(line);
    if (/^[ \t\r\n]*$/.test(text)) return { messages: [], isBatch: false };
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (text.trim().includes("\r")) return undefined;
  if (!Array.isArray(value)) return { messages: [readMessage(text, value)], isBatch: false };
  return { messages: rawEntries(text).map(([, item], index) => readMessage(item, value[index])), isBatch: true };
}

function readMessage(text: string, value: unknown): Message {
  if (!isObject(value))
    return { text, value: {}, id: "null", isCall: false, fault: invalid("a message must be an object") };
  const members = new Map(rawEntries(text));
  const { method } = value;
  const isCall = typeof method === "string" && /^\s*tools\/call\s*(\0|$)/i.test(method);
  const fault =
    ambiguity(text, ["id", "method", "params"]) ??
    (method === undefined || typeof method === "string" ? undefined : invalid("`method` must be text")) ??
    (isCall ? callFault(text, value, members.get("params")) : undefined);
  return { text, value, id: members.get("id"), isCall, fault };
}

function callFault(text: string, value: Json, params = ""): Message["fault"] {
  const name = dig(value, "params", "name");
  if (typeof name !== "string" || !name.trim())
    return { code: INVALID_PARAMS, message: "`params.name` must name a tool" };
  const twice = duplicateKey(text);
  return twice === undefined
    ? ambiguity(params, ["name", "arguments"])
    : invalid(`the key ${quote(twice)} is given twice`);
}

/** A second way to read one of `names` in an object. */
function ambiguity(text: string, names: string[]): Message["fault"] {
  const seen = new Set<string>();
  for (const [key] of rawEntries(text)) {
    // Through upper case, which folds the long s as Go does. A parser in C stops at a zero.
    const name = String(key.split("\0", 1)).toUpperCase().toLowerCase();
    if (!names.includes(name)) continue;
    if (key !== name) return invalid(`the key ${quote(key)} could be read as \`${name}\``);
    if (seen.has(name)) return invalid(`the key ${quote(key)} is given twice`);
    seen.add(name);
  }
  return undefined;
}

function invalid(message: string): Message["fault"] {
  return { code: INVALID_REQUEST, message };
}

function quote(key: string): string {
  return JSON.stringify(key.slice(0, 64));
}
