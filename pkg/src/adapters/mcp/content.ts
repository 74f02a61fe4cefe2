// A tool result has many parts, and the engine takes one text and gives one back.
//
// The parts are recorded together, so that they share one cap. Only when that text comes back
// changed is there a need to find out which part changed, and how.

import { reshape } from "../../kit/reshape.js";
import { dig, isObject, type Json } from "./shapes.js";

/** What the model may see of a value, under the guard's policy. */
export type Show = (output: unknown) => Promise<string>;

const CLIPPED = "[clipped]";

/** The text of a text block or of an embedded text resource. */
export function textOf(block: unknown): string | undefined {
  const text = dig(block, "type") === "resource" ? dig(block, "resource", "text") : dig(block, "text");
  return typeof text === "string" ? text : undefined;
}

function withText(block: Json, text: string): Json {
  if (textOf(block) === text) return block;
  return block.type === "resource" ? { ...block, resource: { ...(block.resource as Json), text } } : { ...block, text };
}

/** Whether a text block already says what `structured` says, as the protocol recommends. */
export function mirrors(text: string, structured: unknown): boolean {
  try {
    return /^\s*[[{]/.test(text) && reshape(structured, text) === structured;
  } catch {
    return false;
  }
}

/**
 * Spreads `shown`, the guarded form of the blocks' joined texts, back over the blocks. Those at
 * either end keep their place. Those that a cut runs through become one.
 */
export async function spread(blocks: unknown[], shown: string, show: Show): Promise<unknown[]> {
  const result: unknown[][] = blocks.map((block) => [block]);
  const open = blocks.flatMap((block, index) => {
    const text = textOf(block);
    return text === undefined ? [] : [{ block: block as Json, text, index }];
  });
  let rest = shown;
  for (const fromStart of [true, false]) {
    const fits = (text: string) => (fromStart ? rest.startsWith(`${text}\n`) : rest.endsWith(`\n${text}`));
    for (let part = open.at(fromStart ? 0 : -1); part && open.length > 1; part = open.at(fromStart ? 0 : -1)) {
      const text = fits(part.text) ? part.text : await show(part.text);
      if (!fits(text)) break;
      result[part.index] = [withText(part.block, text)];
      rest = fromStart ? rest.slice(text.length + 1) : rest.slice(0, -text.length - 1);
      open.splice(fromStart ? 0 : -1, 1);
    }
  }
  for (const { index } of open) result[index] = [];
  const [first] = open;
  if (first) result[first.index] = [open.length === 1 ? withText(first.block, rest) : { type: "text", text: rest }];
  return result.flat();
}

/**
 * A JSON value as the model may see it, or `undefined` when no form of it fits the cap. Clients
 * check it against a schema, so one that is too long keeps its shape and loses the ends of its
 * texts and lists.
 */
export async function guardValue(value: unknown, show: Show): Promise<{ value: unknown; shortened: boolean }> {
  if (typeof value === "string") return { value: await show(value), shortened: false };
  const clipped = await show(value);
  const whole = reshape(value, clipped);
  if (typeof whole !== "string") return { value: whole, shortened: false };
  for (let size = clipped.length >> 1; size >= 1; size >>= 1) {
    const smaller = shorten(value, size);
    if (JSON.stringify(smaller).length > clipped.length) continue;
    const shown = reshape(smaller, await show(smaller));
    if (typeof shown !== "string") return { value: shown, shortened: true };
  }
  return { value: undefined, shortened: true };
}

function shorten(value: unknown, size: number): unknown {
  if (Array.isArray(value)) return value.slice(0, Math.ceil(size / 16)).map((item) => shorten(item, size));
  if (isObject(value)) {
    const entries = Object.entries(value).slice(0, Math.max(size, 64));
    return Object.fromEntries(entries.map(([key, item]) => [key, shorten(item, size)]));
  }
  if (typeof value !== "string" || value.length <= Math.max(size, 64)) return value;
  // The cut falls between words: half a secret would no longer look like one.
  const end = Math.max(value.lastIndexOf(" ", size), value.lastIndexOf("\n", size));
  return value.slice(0, end + 1) + CLIPPED;
}
