// The frame around the run: messages, totals and the theme.

import { plural } from "../../pkg/src/show/describe.js";
import { button, byId, fill, h, prose } from "./dom.js";
import { badge, icon } from "./icons.js";
import type { Row } from "./judgement.js";
import { browserShelf } from "./keeping/shelf.js";

const SHOWN_FAULTS = 5;

/** With no faults, it hides the notice. */
export function showFaults(faults: readonly string[], title = "", tone: "refuse" | "ask" = "refuse"): void {
  const notice = byId("notice");
  notice.dataset.tone = tone;
  const more = faults.length - SHOWN_FAULTS;
  const items = faults.slice(0, SHOWN_FAULTS).map((fault) => h("li", {}, ...prose(fault)));
  notice.hidden = faults.length === 0;
  fill(
    notice,
    h("div", {}, h("b", {}, title), h("ul", {}, ...items, more > 0 && h("li", {}, `and ${more} more`))),
    button({ class: "quiet", "aria-label": "Dismiss" }, () => showFaults([]), icon("refuse")),
  );
}

const TOAST_MS = 6000;
let fading: ReturnType<typeof setTimeout> | undefined;

/** One that offers to undo stays until it is answered, or another comes. */
export function toast(text: string, undo?: () => void): void {
  const close = () => fill(byId("toast"));
  const takeBack = () => {
    close();
    undo?.();
  };
  fill(
    byId("toast"),
    text,
    undo && button({}, takeBack, "Undo"),
    undo && button({ "aria-label": "Dismiss" }, close, icon("refuse")),
  );
  clearTimeout(fading);
  if (!undo) fading = setTimeout(close, TOAST_MS);
}

export function showTotals(rows: readonly Row[]): void {
  const labels = { failed: "failed", warn: "warned", ask: "asked", refuse: "refused", halt: "halted" } as const;
  const counts = (Object.keys(labels) as (keyof typeof labels)[])
    .map((tone) => ({ tone, count: rows.filter((row) => row.tone === tone).length }))
    .filter(({ count }) => count > 0);
  const badges = counts.map(({ tone, count }) => badge(tone, `${count.toLocaleString("en-US")} ${labels[tone]}`));
  if (rows.length > 0 && counts.every(({ tone }) => tone === "failed")) badges.push(badge("allow", "left alone"));
  const calls = plural(rows.filter(({ step }) => "call" in step).length, "call");
  fill(byId("totals"), ...[h("b", {}, calls), ...badges].map((each) => h("li", {}, each)));
}

export function setUpTheme(): void {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const chosen = browserShelf.get<string>("theme");
  if (chosen) dataset.theme = chosen;
  byId("theme").addEventListener("click", () => {
    dataset.theme = (dataset.theme ? dataset.theme === "dark" : system.matches) ? "light" : "dark";
    browserShelf.set("theme", dataset.theme);
  });
}
