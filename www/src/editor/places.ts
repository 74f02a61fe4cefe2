// Where things stand in a policy's text: a mistake, a rule, the preset.

import { type Problem, packs } from "curbline";
import { findNodeAtLocation, type Node, parse, parseTree } from "jsonc-parser";
import { objects } from "../../../pkg/src/harness/logs/json.js";
import { offsetsOfPaths } from "../../../pkg/src/harness/logs/locate.js";

export interface Span {
  from: number;
  to: number;
}

const WORD = /^(?:"(?:[^"\\\n]|\\.)*"?|[\w.+-]+|\S)/;
const KEY_BEFORE_SCALAR = /^"(?:[^"\\\n]|\\.)*"\s*:\s*(?=[^\s[{])/;
const PLACE = / at line (\d+) column (\d+)$/;

const spanOf = ({ offset, length }: Node): Span => ({ from: offset, to: offset + length });

function wordAt(text: string, from: number): Span {
  const word = WORD.exec(text.slice(from))?.[0];
  // What is missing is marked on the character that it should follow.
  return word ? { from, to: from + word.length } : { from: Math.max(0, from - 1), to: from };
}

/** A mistake of syntax is where its message says. Any other is at its path, or at the nearest parent. */
export function placeProblem(text: string, { code, path = "", message, file }: Problem): Span | undefined {
  const [, line, column] = (file === undefined && PLACE.exec(message)) || [];
  if (line && column) {
    const lines = text.split("\n").slice(0, Number(line));
    const before = [...(lines.pop() ?? "")].slice(0, Number(column) - 1).join("");
    return wordAt(text, [...lines, before].join("\n").length);
  }
  const offsets = offsetsOfPaths(text);
  for (let part = file === undefined ? path : "extends"; part; part = part.replace(/(^|[.[])[^.[]*$/, "")) {
    const offset = offsets.get(part);
    if (offset === undefined) continue;
    const key = code === "unknown_field" ? undefined : KEY_BEFORE_SCALAR.exec(text.slice(offset))?.[0];
    return wordAt(text, offset + (key?.length ?? 0));
  }
  return undefined;
}

/** The message without the place, which is shown apart. */
export const withoutPlace = (message: string) => message.replace(PLACE, "");

/** A verdict's `rule` is a rule's id, or a key such as `budget.calls`. One from a pack is placed at `extends`. */
export function placeRule(text: string, rule: string): Span | undefined {
  const tree = parseTree(text);
  if (tree === undefined) return undefined;
  const rules = findNodeAtLocation(tree, ["rules"])?.children;
  const path = rule.split(/[.[\]]+/).flatMap((key) => (key === "" ? [] : /^\d+$/.test(key) ? Number(key) : key));
  const found =
    rules?.find((each) => findNodeAtLocation(each, ["id"])?.value === rule) ??
    findNodeAtLocation(tree, path) ??
    packWith(findNodeAtLocation(tree, ["extends"]), rule);
  return found && spanOf(found);
}

function packWith(extended: Node | undefined, rule: string): Node | undefined {
  const has = ({ value }: Node) => {
    const text = packs().find(({ name }) => name === value)?.text ?? "{}";
    return objects(parse(text).rules).some(({ id }) => id === rule);
  };
  return extended && (extended.children ?? [extended]).find(has);
}

function presetNode(text: string): Node | undefined {
  const tree = parseTree(text);
  return tree && findNodeAtLocation(tree, ["preset"]);
}

export const presetOf = (text: string): unknown => presetNode(text)?.value ?? "default";

/** The smallest edit that sets the preset, so that comments and layout survive. Undefined if the text is no object. */
export function presetEdit(text: string, preset: string): (Span & { insert: string }) | undefined {
  const tree = parseTree(text);
  if (tree?.type !== "object") return undefined;
  const node = presetNode(text);
  if (node) return { ...spanOf(node), insert: `"${preset}"` };
  const [first] = tree.children ?? [];
  const from = tree.offset + 1;
  const gap = text.includes("\n", from) ? "\n  " : " ";
  return { from, to: from, insert: `${gap}"preset": "${preset}"${first ? "," : ""}` };
}
