// The page's only way to make elements. A string always becomes a text node, so a log cannot become markup.

import { redact } from "curbline";
import { printable } from "../../pkg/src/show/describe.js";

export type Child = Node | string | false | undefined | null;
type Attributes = Record<string, string | number | boolean | undefined>;

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (value !== undefined && value !== "") element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

export function button(attributes: Attributes, onClick: () => void, ...children: Child[]): HTMLButtonElement {
  const element = h("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", onClick);
  return element;
}

export function byId<Type extends HTMLElement>(id: string, type: new () => Type): Type;
export function byId(id: string): HTMLElement;
export function byId(id: string, type: new () => HTMLElement = HTMLElement): HTMLElement {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`the page has no #${id}`);
}

const SHOWN_CHARS = 6000;

/** Text of several lines from a log: masked, shortened, and with its control characters spelt out. */
export function passage(text: string): string {
  const masked = redact(text);
  const lines = masked.slice(0, SHOWN_CHARS).replaceAll("\t", "    ").split(/\r?\n/).map(printable);
  const more = masked.length - SHOWN_CHARS;
  return lines.join("\n") + (more > 0 ? `\n… and ${more.toLocaleString("en-US")} more characters` : "");
}

/** The engine's wording, with what it puts in backticks set as code. */
export function prose(text: string): Child[] {
  const parts = passage(text).split("`");
  return parts.length % 2 === 0 ? [parts.join("`")] : parts.map((part, at) => (at % 2 ? h("code", {}, part) : part));
}

export const words = (name: string) => name.replaceAll("_", " ");

export function heading(title: string, ...rest: Child[]): HTMLElement {
  return h("header", {}, h("h2", {}, title), ...rest);
}
