// What went into the selected step, and what came of it.

import { redact } from "curbline";
import { textOf } from "../../../pkg/src/harness/logs/json.js";
import { excerpt, jsonText, plural } from "../../../pkg/src/show/describe.js";
import { button, byId, type Child, fill, h, heading, passage } from "../dom.js";
import type { Row } from "../judgement.js";

const PREVIEW = { chars: 700, lines: 9 };

/** A long text shows its start, and all of it on request. */
function block(text: string): HTMLElement {
  const whole = passage(text);
  const start = whole.slice(0, PREVIEW.chars).split("\n", PREVIEW.lines).join("\n");
  if (start.length >= whole.trimEnd().length) return h("div", "block", h("pre", {}, whole));
  const shown = h("pre");
  const toggle = button({ class: "quiet" }, () => expand(toggle.ariaExpanded === "false"));
  const expand = (isOpen: boolean) => {
    toggle.ariaExpanded = String(isOpen);
    fill(shown, isOpen ? whole : `${start}…`);
    fill(toggle, isOpen ? "Show less" : `Show all ${plural(text.length, "character")}`);
  };
  expand(false);
  return h("div", "block", shown, toggle);
}

function parts({ step, output }: Row): Child[] {
  if ("turn" in step) {
    const { text, ...rest } = step.turn;
    return [heading("The model's turn"), typeof text === "string" && block(text), block(jsonText(rest))];
  }
  if ("stop" in step) return [heading("The claim"), block(jsonText(step.stop, 2))];
  if ("control" in step) {
    const said = step.control.type === "new_task" && step.said;
    return [heading(said ? "What the user said" : "The command"), block(said || jsonText(step.control, 2))];
  }
  const pretty = jsonText(step.call.args, 2);
  const args = [heading("Arguments"), block(pretty.length < 90 ? pretty.replace(/\n */g, " ") || "none" : pretty)];
  if (step.result === undefined || output === undefined) {
    return [...args, h("p", "muted", step.result ? "The call did not run." : "The log has no result for this call.")];
  }
  const { status, exitCode, httpStatus } = step.result;
  const ending = [status, typeof exitCode === "number" && `exit ${exitCode}`, httpStatus && `HTTP ${httpStatus}`];
  const asText = (value: unknown) =>
    Array.isArray(value) || typeof value === "string" ? textOf(value) : jsonText(value ?? undefined);
  const returned = [step.result.output, step.result.error].map(asText).filter(Boolean).join("\n");
  const isCut = output.length < redact(returned).trim().length;
  return [
    ...args,
    heading("Result", h("span", "muted", excerpt(ending.filter(Boolean).join(", "), 60))),
    returned ? block(returned) : h("p", "muted", "Empty."),
    isCut && heading("What the model gets of it"),
    isCut && block(output),
  ];
}

export function showExchange(row: Row | undefined): void {
  fill(byId("exchange"), ...(row ? parts(row) : []));
}
