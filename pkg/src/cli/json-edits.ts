// Adds to and takes from JSON text, and touches nothing else. The parser's own `modify` drops the
// comments around what it removes, and moves those at the end of a line.

import { createScanner, type Node, stripComments } from "jsonc-parser";

const endOf = ({ offset, length }: Node) => offset + length;

/** Whether a list or an object has a comment anywhere in it. */
export function hasComments(text: string, node: Node): boolean {
  const own = text.slice(node.offset, endOf(node));
  return stripComments(own, " ") !== own;
}

/** Makes `value` the last item of a list, or with `key`, the last property of an object. */
export function appended(text: string, parent: Node, value: unknown, key?: string): string {
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const margin = /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", parent.offset) + 1))?.[0];
  const newLine = `${text.includes("\r\n") ? "\r\n" : "\n"}${margin}`;
  const item = `\n${key === undefined ? "" : `${JSON.stringify(key)}: `}${JSON.stringify(value, null, step)}`;
  const last = parent.children?.at(-1);
  const close = endOf(parent) - 1;
  const at = text.slice(0, close).trimEnd().length;
  const head = last ? `${text.slice(0, endOf(last))},${text.slice(endOf(last), at)}` : text.slice(0, at);
  const tail = last || text.slice(at, close).includes("\n") ? text.slice(at) : newLine + text.slice(close);
  return head + item.replaceAll("\n", newLine + step) + tail;
}

/** Takes an item out of its list, or a value with its key out of its object. */
export function removed(text: string, value: Node): string {
  const node = value.parent?.type === "property" ? value.parent : value;
  const siblings = node.parent?.children ?? [];
  const beforeComma = node === siblings.at(-1) ? siblings.at(-2) : node;
  if (beforeComma) {
    const scanner = createScanner(text, true);
    scanner.setPosition(endOf(beforeComma));
    scanner.scan();
    const comma = scanner.getTokenOffset();
    const rest = text.slice(0, comma) + text.slice(comma + 1);
    const shift = beforeComma === node ? 0 : 1;
    return joined(rest.slice(0, node.offset - shift), rest.slice(endOf(node) - shift));
  }
  return joined(text.slice(0, node.offset), text.slice(endOf(node)));
}

/** Closes a gap, but not so that a line comment swallows what follows it. */
function joined(head: string, tail: string): string {
  const trimmed = head.trimEnd();
  const mayBeComment = trimmed.slice(trimmed.lastIndexOf("\n") + 1).includes("//");
  return (mayBeComment && !/^[ \t]*[\r\n]/.test(tail) ? head : trimmed) + tail;
}
