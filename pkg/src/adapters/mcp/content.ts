// A tool result has many parts, and the engine takes one text and gives one back.
//
// The parts are recorded together, so that they share one cap. Only when that text comes back
// changed is there a need to find out which part changed, and how.

import { dig, type Json } from "./shapes.js";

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
    return /^\s*[[{]/.test(text) && JSON.stringify(JSON.parse(text)) === JSON.stringify(structured);
  } catch {
    return false;
  }
}

/**
 * Spreads `shown`, the guarded form of the blocks' joined texts, back over the blocks. Those at
 * either end keep their place. Those that a cut runs through become one.
 */
export function spread(blocks: unknown[], shown: string, show: (text: string) => string): unknown[] {
  const result: unknown[][] = blocks.map((block) => [block]);
  const open = blocks.flatMap((block, index) => {
    const text = textOf(block);
    return text === undefined ? [] : [{ block: block as Json, text, index }];
  });
  let rest = shown;
  for (const fromStart of [true, false]) {
    const fits = (text: string) => (fromStart ? rest.startsWith(`${text}\n`) : rest.endsWith(`\n${text}`));
    for (let part = open.at(fromStart ? 0 : -1); part && open.length > 1; part = open.at(fromStart ? 0 : -1)) {
      const text = fits(part.text) ? part.text : show(part.text);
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
