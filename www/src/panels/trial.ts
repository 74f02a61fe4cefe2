// The box in which one command or call is tried against the policy, with the answer as it is typed.

import { type Call, CurblineError, decide, type Policy, type Verdict } from "curbline";
import type { Step } from "../../../pkg/src/harness/logs/index.js";
import { defined, isFields, unpacked } from "../../../pkg/src/harness/logs/json.js";
import { excerpt, problemText } from "../../../pkg/src/show/describe.js";
import { effectOf } from "../../../pkg/src/show/findings.js";
import { toast } from "../chrome.js";
import { button, byId, type Child, fill, h, oneTabStop, prose } from "../dom.js";
import { icon } from "../icons.js";
import type { Row, Tone } from "../judgement.js";
import { PLACE } from "../stories/steps.js";
import { HEADLINES, reasonOf, ruleTag, type WayTo } from "./wording.js";

/** A tool's name before an object. `find {} +` and `echo {a,b}` are shell. */
const TOOL_CALL = /^([\w.:/-]+)\s*(\{\s*(?:".*|\}?))$/s;
const FORMS = 'Write a shell command, or a tool and its arguments, as in `refund {"amount": 250}`.';

/** The call, or what is wrong with the text. */
function callOf(text: string): Call | string {
  const [, tool, json] = TOOL_CALL.exec(text) ?? [];
  if (tool === undefined && !/^\{\s*("|$)/.test(text)) return { tool: "bash", args: { command: text } };
  const value = unpacked(json ?? text);
  if (!isFields(value)) return `The JSON is not complete, or has a mistake. ${FORMS}`;
  return tool === undefined ? (value as unknown as Call) : { tool, args: value };
}

export interface Tried {
  /** The call is the last. */
  steps: Step[];
  verdict: Verdict;
}

export class TrialCard {
  readonly #box = byId("trial", HTMLTextAreaElement);
  readonly #after = byId("after", HTMLInputElement);
  readonly #wayTo: WayTo;
  #examples: readonly string[] = [];
  tried: Tried | undefined;

  constructor(onChange: (trial: string, isAfterStep: boolean) => void, wayTo: WayTo) {
    this.#wayTo = wayTo;
    for (const each of [this.#box, this.#after]) {
      each.addEventListener("input", () => onChange(this.#box.value, this.#after.checked));
    }
  }

  offer(examples: readonly string[]): void {
    if (examples === this.#examples) return;
    this.#examples = examples;
    const buttons = examples.map((text) => button({ title: text }, () => this.#take(text), h("code", {}, text)));
    fill(byId("trials"), ...buttons);
    oneTabStop(byId("trials"));
  }

  #take(example: string): void {
    const type = (text: string) => {
      this.#box.value = text;
      this.#box.dispatchEvent(new Event("input"));
    };
    const own = this.#box.value;
    type(example);
    if (own.trim() && !this.#examples.includes(own)) toast("The example replaced what you typed.", () => type(own));
  }

  /** `earlier` are the steps that the call follows. */
  show(text: string, isAfterStep: boolean, policy: Policy, earlier: readonly Row[]): void {
    if (this.#box.value !== text) this.#box.value = text;
    this.#after.checked = isAfterStep;
    this.tried = undefined;
    const given = text.trim() === "" ? FORMS : callOf(text.trim());
    try {
      if (typeof given === "string") this.#say("note", "Waiting for a call", [], h("p", {}, ...prose(given)));
      else this.#judge(given, policy, earlier);
    } catch (error) {
      if (!(error instanceof CurblineError)) throw error;
      this.#say("failed", "This is not a call", [], h("p", {}, ...prose(error.problems.map(problemText).join("; "))));
    }
    byId("trial-case").ariaDisabled = String(this.tried === undefined);
  }

  #judge(given: Call, policy: Policy, earlier: readonly Row[]): void {
    const steps = earlier.map(({ step }) => step);
    const { cwd = PLACE.cwd, home = PLACE.home, root } = steps.findLast((step) => "call" in step)?.call ?? {};
    const call = defined<Call>({ cwd, home, root, ...given });
    const { verdict } = decide(policy, earlier.at(-1)?.state, call);
    this.tried = { steps: [...steps, { call }], verdict };
    const effect = effectOf(verdict);
    const shadows = verdict.trace.filter(({ wouldBe }) => wouldBe);
    const plain = `No rule objects to this call of \`${excerpt(call.tool, 40)}\` in \`${excerpt(call.cwd ?? cwd, 60)}\`.`;
    this.#say(
      effect,
      HEADLINES[effect].before,
      [
        effect !== "allow" && ruleTag(verdict.rule, this.#wayTo),
        verdict.wouldBe && h("span", "muted", "in shadow mode"),
      ],
      h("p", "reason", ...(effect === "allow" ? prose(plain) : reasonOf(verdict))),
      ...shadows.map(({ rule, wouldBe }) => h("p", "muted", ...prose(`In shadow mode, \`${rule}\` would ${wouldBe}.`))),
      verdict.advice && h("p", "muted", h("b", {}, "The model reads: "), ...prose(verdict.advice)),
    );
  }

  #say(tone: Tone, headline: string, beside: Child[], ...below: Child[]): void {
    const answer = byId("answer");
    answer.dataset.tone = tone;
    fill(
      answer,
      h("span", "seal", icon(tone)),
      h("div", "headline", h("h2", {}, headline), ...beside),
      h("div", "grounds", ...below),
    );
  }
}
