// The state after the selected step, and the events that the run has logged up to it.

import type { Event, Inspection } from "curbline";
import { excerpt, plural } from "../../pkg/src/show/describe.js";
import { byId, type Child, fill, h, heading, words } from "./dom.js";
import { badge } from "./icons.js";
import type { Row } from "./judgement.js";

const SHOWN_EVENTS = 30;
const count = (value: number) => value.toLocaleString("en-US");

function fact(name: string, ...value: Child[]): HTMLElement {
  return h("div", {}, h("dt", {}, name), h("dd", {}, ...value));
}

function budget(name: string, { used, limit }: Inspection["budgets"]["tokens"]): HTMLElement {
  if (limit === undefined) return fact(name, h("span", {}, h("b", {}, count(used)), ", no limit"));
  const bar = h("i", { "data-tone": used >= limit ? "refuse" : used >= limit * 0.8 ? "warn" : "allow" });
  bar.style.width = `${limit === 0 ? 100 : Math.min(100, (100 * used) / limit)}%`;
  return fact(name, h("span", "meter", bar), h("span", {}, h("b", {}, count(used)), ` of ${count(limit)}`));
}

export function showState(report: Inspection): void {
  const open = [
    ...report.circuits.map(({ type, id, needsHumanGate, resetRequested }) => {
      const notes = [needsHumanGate && "needs a person", resetRequested && "reset requested"];
      return [`${words(type)} ${excerpt(id, 30)}`, ...notes].filter(Boolean).join(" · ");
    }),
    ...report.breakers.map(({ name }) => `breaker on ${excerpt(name, 30)}`),
    ...report.halts.map(({ agent }) => `${excerpt(agent ?? "the agent", 30)} is halted`),
  ];
  const limited = report.tools.filter(({ tokens }) => tokens.limit !== undefined);
  fill(
    byId("state"),
    heading("State here", h("span", "muted", `${plural(report.stateBytes, "byte")} · revision ${report.revision}`)),
    h(
      "dl",
      "facts",
      budget("Tokens", report.budgets.tokens),
      ...limited.map(({ tool, tokens }) => budget(excerpt(tool, 24), tokens)),
      budget("Retries", report.budgets.retries),
      fact(
        "Circuits",
        ...(open.length > 0 ? open.map((text) => badge("refuse", text)) : [badge("allow", "all closed")]),
      ),
    ),
  );
}

function eventElement({ seq, type, code, tool, reason, hash }: Event, isNew: boolean): HTMLElement {
  return h(
    "li",
    { class: isNew ? "new" : undefined, title: reason && excerpt(reason, 300) },
    h("span", "number", String(seq)),
    h("span", "what", h("b", {}, excerpt(words(type), 30)), " ", excerpt([tool, code].filter(Boolean).join(" · "), 80)),
    isNew && h("span", "unseen", "from this step"),
    h("code", {}, hash.slice(0, 7)),
  );
}

export function showEvents(rows: readonly Row[], selected: number, total: number): void {
  const items: HTMLElement[] = [];
  for (let index = selected; index >= 0 && items.length < SHOWN_EVENTS; index--) {
    items.push(...(rows[index]?.events ?? []).map((event) => eventElement(event, index === selected)).reverse());
  }
  fill(
    byId("events"),
    heading("Events", h("span", "muted", `${count(total)} so far, newest first`)),
    items.length > 0
      ? h("ol", { class: "events", tabindex: 0, "aria-label": "Events" }, ...items)
      : h("p", "muted", "None yet."),
  );
}
