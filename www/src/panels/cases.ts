// Steps saved as cases for `curbline test`, and how they fare under the policy as it is edited.

import { loadPolicy, mask, type Policy, type Verdict } from "curbline";
import type { Step } from "../../../pkg/src/harness/logs/index.js";
import { unpacked } from "../../../pkg/src/harness/logs/json.js";
import { caseOf, expectationOf, runCase } from "../../../pkg/src/show/cases.js";
import { describe, excerpt, jsonText, plural } from "../../../pkg/src/show/describe.js";
import { byId, fill, h, prose } from "../dom.js";
import { download } from "../files.js";
import { badge } from "../icons.js";
import { browserShelf } from "../keeping/shelf.js";
import { MASK } from "../masks.js";

const saved = () => browserShelf.get<string>("cases") ?? "";

function faultOf(policy: Policy, line: string): string | undefined {
  const given = caseOf(unpacked(line));
  return typeof given === "string" ? given : runCase(policy, given).miss?.problem;
}

/** A case is meant for a repository, so a plain word stands in for each secret. */
function lineOf(steps: readonly Step[], verdict: Verdict): string {
  const last = steps.at(-1) as Step;
  const { title, detail } = describe(last);
  const name = `${excerpt(title, 30)} ${excerpt(detail, 70)}`.trim();
  const whole = { name, steps: [...steps.slice(0, -1), { ...last, expect: expectationOf(verdict) }] };
  const { value, masked } = mask(loadPolicy(), whole, { maxBytes: false });
  return masked ? jsonText(value).replaceAll(MASK, "SECRET") : jsonText(value);
}

export class Cases {
  readonly #dialog = byId("cases", HTMLDialogElement);
  readonly #text = byId("cases-text", HTMLTextAreaElement);
  #policy = loadPolicy();

  constructor() {
    this.#text.addEventListener("input", () => this.#keep(this.#text.value));
    byId("open-cases").addEventListener("click", () => this.#open());
    byId("save-cases").addEventListener("click", () => download("cases.jsonl", this.#text.value));
  }

  /** Saves the last step, with as few of those before it as give the same verdict. */
  add(steps: readonly Step[], verdict: Verdict): void {
    let count = 1;
    const line = () => lineOf(steps.slice(-count), verdict);
    while (count < steps.length && faultOf(this.#policy, line()) !== undefined) count *= 2;
    const lines = saved().split("\n").filter(Boolean);
    this.#keep(`${[...new Set([...lines, line()])].join("\n")}\n`);
    this.#open();
  }

  judge(policy: Policy): void {
    this.#policy = policy;
    const lines = saved().split("\n");
    const faults = lines.flatMap((line, at) => {
      const fault = line.trim() && faultOf(policy, line);
      return fault ? h("li", {}, `Line ${at + 1}: `, ...prose(fault)) : [];
    });
    const total = lines.filter((line) => line.trim()).length;
    const summary = () =>
      faults.length > 0
        ? badge("refuse", `${faults.length} of ${plural(total, "case")} failed`)
        : badge("allow", `${plural(total, "case")} passed`);
    byId("open-cases").hidden = total === 0;
    fill(byId("open-cases"), summary());
    fill(byId("cases-status"), total > 0 && summary(), h("ul", "wrong", ...faults));
  }

  #keep(text: string): void {
    browserShelf.set("cases", text);
    this.judge(this.#policy);
  }

  #open(): void {
    this.#text.value = saved();
    this.#dialog.showModal();
    this.#text.scrollTop = this.#text.scrollHeight;
  }
}
