// The selected step: what the engine said, why, and what the model would have read.

import type { Failure, Verdict } from "curbline";
import { describe, excerpt, jsonText, plural, problemText, retryText } from "../../pkg/src/show/describe.js";
import { type Effect, effectOf, leadingVerdict } from "../../pkg/src/show/findings.js";
import { chain } from "./chain.js";
import { button, byId, type Child, fill, h, heading, passage, prose, words } from "./dom.js";
import { icon } from "./icons.js";
import type { Row, Tone } from "./judgement.js";

const HEADLINES: Record<Effect, [before: string, after: string, claim: string]> = {
  allow: ["Allowed", "Nothing to report", "Accepted"],
  warn: ["Allowed, with a warning", "It ran, and drew a warning", "Accepted, with a warning"],
  ask: ["Waiting for a person", "Waiting for a person", "Waiting for a person"],
  refuse: ["Refused", "Refused", "Not done: sent back to work"],
  halt: ["The run is halted", "The run is halted", "The run is halted"],
};

const CATEGORIES: Record<Failure["category"], string> = {
  transient_retryable: "The same call may work later.",
  contract_repair_required: "The call has to change.",
  terminal_no_retry: "This call will not work, however often it is tried.",
};

function masthead(row: Row, tone: Tone, headline: string, ...rest: Child[]): HTMLElement {
  const { title, detail } = describe(row.step);
  const agent = "call" in row.step && typeof row.step.call.agent === "string" && row.step.call.agent;
  const place = "call" in row.step ? `Call ${row.ran + 1}` : `After ${plural(row.ran, "call")}`;
  const subject = [place, agent && ` by ${excerpt(agent, 24)}`, " · ", h("b", {}, excerpt(title, 40)), " "];
  return h(
    "header",
    { "data-tone": tone },
    h("span", "seal", icon(tone)),
    h("div", "headline", h("h2", {}, headline), h("p", {}, ...subject, h("span", {}, excerpt(detail, 160)))),
    ...rest,
  );
}

function tags(verdict: Verdict): HTMLElement {
  const { loop, wouldBe, stop } = verdict;
  const tag = (name: string, value: string) => h("li", {}, `${name} `, h("code", {}, value));
  const laps =
    loop &&
    (loop.period > 1 ? `${plural(loop.repeats, "lap")} of ${loop.period} turns` : plural(loop.repeats, "repeat"));
  return h(
    "ul",
    "tags",
    tag("code", verdict.code),
    tag("decision", verdict.decision),
    tag("severity", verdict.severity),
    stop && tag("outcome", stop.outcome),
    laps && h("li", "looping", icon("loop"), laps),
    wouldBe && h("li", {}, "shadow mode: reported, not enforced"),
  );
}

function failureOf(failure: Failure): HTMLElement {
  return h(
    "div",
    "failure",
    h(
      "p",
      {},
      h("span", { class: "badge", "data-tone": "failed" }, icon("failed"), words(failure.category)),
      h("code", {}, failure.reason),
    ),
    h("p", "muted", `${CATEGORIES[failure.category]} Next: ${retryText(failure)}.`),
  );
}

function showAdvice(row: Row, verdict: Verdict | undefined): void {
  const failure = row.after?.failure;
  const advice = verdict?.advice ?? row.after?.advice;
  fill(
    byId("advice"),
    heading("What the model reads"),
    advice
      ? h("blockquote", { "data-tone": row.tone }, ...prose(advice))
      : h("p", "muted", "No advice: Curbline stays out of the way."),
    failure && heading("The failure's class"),
    failure && failureOf(failure),
  );
}

function showExchange({ step, output }: Row): void {
  const block = (text: string) => h("pre", { tabindex: 0 }, passage(text));
  if ("turn" in step) {
    fill(byId("exchange"), heading("The model's turn"), block(jsonText(step.turn, 2)));
    return;
  }
  if (!("call" in step)) {
    const said = "control" in step && step.control.type === "new_task" && step.said;
    const title = "stop" in step ? "The claim" : said ? "What the user said" : "The command";
    fill(byId("exchange"), heading(title), block(said || jsonText("stop" in step ? step.stop : step.control, 2)));
    return;
  }
  const { status, exitCode, httpStatus } = step.result ?? {};
  const ending = [status, typeof exitCode === "number" && `exit ${exitCode}`, httpStatus && `HTTP ${httpStatus}`];
  const pretty = jsonText(step.call.args, 2);
  const missing = step.result ? "The call did not run." : "The log has no result for this call.";
  fill(
    byId("exchange"),
    heading("Arguments"),
    block(pretty.length < 70 ? pretty.replace(/\n */g, " ") || "none" : pretty),
    heading("Result", output !== undefined && h("span", "muted", excerpt(ending.filter(Boolean).join(", "), 60))),
    output ? block(output) : h("p", "muted", output === undefined ? missing : "Empty."),
  );
}

function showCommand(row: Row): void {
  const spoke = "control" in row.step && row.step.control.type === "new_task";
  const plain = spoke
    ? "A new task clears the loop windows and lifts a loop's halt. Circuits stay."
    : "Commands come from the host or a person, and pass through no gate.";
  const callout = row.error
    ? h(
        "p",
        { class: "callout", "data-tone": "failed" },
        h("b", {}, row.error.code),
        h("span", {}, ...prose(row.error.problems.map(problemText).join("; "))),
      )
    : h("p", { class: "callout", "data-tone": "note" }, plain);
  const headline = row.error ? "The engine did not take this step" : spoke ? "The user spoke" : "Command applied";
  fill(byId("verdict"), masthead(row, row.tone, headline), h("div", "chain", callout));
  showAdvice(row, undefined);
}

function showPhase(row: Row, gates: readonly string[], verdict: Verdict): void {
  const isAfter = verdict === row.after;
  const effect = effectOf(verdict);
  const failed = effect === "allow" && verdict.failure !== undefined;
  const headline = failed ? "It ran, and failed" : HEADLINES[effect]["stop" in row.step ? 2 : isAfter ? 1 : 0];
  const phase = (label: string, other: Verdict | undefined) => {
    const choose = () => {
      if (other) showPhase(row, gates, other);
      byId("verdict").querySelector<HTMLElement>(".segments [aria-pressed=true]")?.focus();
    };
    return button({ "aria-pressed": other === verdict }, choose, label);
  };
  const phases =
    row.after &&
    h(
      "fieldset",
      { class: "segments", "aria-label": "Phase" },
      phase("Before the call", row.before),
      phase("After it", row.after),
    );
  fill(
    byId("verdict"),
    masthead(row, failed ? "failed" : effect, headline, phases),
    chain(verdict, "call" in row.step && !isAfter ? gates : []),
    tags(verdict),
  );
  showAdvice(row, verdict);
}

export function showStep(row: Row, gates: readonly string[]): void {
  const verdict = leadingVerdict(row);
  if (verdict && !row.error) showPhase(row, gates, verdict);
  else showCommand(row);
  showExchange(row);
}
