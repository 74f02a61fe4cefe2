// The policy's text. A plain textarea takes the typing, over a painted copy that shows colours and mistakes.

import { CurblineError, loadPolicy, type Policy } from "curbline";
import { linesOfProblems, offsetsOfPaths } from "../../pkg/src/harness/logs/locate.js";
import { problemText } from "../../pkg/src/show/describe.js";
import { button, byId, type Child, fill, h, prose } from "./dom.js";
import { icon } from "./icons.js";

const PRESETS = ["default", "strict", "none"];
const PAINT = /("(?:[^"\\]|\\.)*"(?:\s*:)?|\/\/.*|\/\*.*?\*\/|\b(?:\d+|true|false|null)\b)/;
const SHOWN_PROBLEMS = 20;

function paint(line: string): Child[] {
  if (line.length > 2000) return [line];
  const kind = (token: string) =>
    token[0] === "/" ? "remark" : token.endsWith(":") ? "key" : token[0] === '"' ? "text" : "atom";
  return line.split(PAINT).map((token, at) => (at % 2 ? h("span", kind(token), token) : token));
}

/** The span of the preset's name in the text, quotes and all. */
function presetSpan(text: string): [number, number] | undefined {
  const key = offsetsOfPaths(text).get("preset");
  const match = key === undefined ? null : /^("preset"\s*:\s*)"[^"\n]*"/.exec(text.slice(key));
  return match && key !== undefined ? [key + (match[1]?.length ?? 0), key + match[0].length] : undefined;
}

/** Edits the text in place, so that its comments and layout survive. */
function withPreset(text: string, preset: string): string {
  const span = presetSpan(text);
  if (span) return `${text.slice(0, span[0])}"${preset}"${text.slice(span[1])}`;
  const [first] = offsetsOfPaths(text).values();
  if (first === undefined) return `{\n  "preset": "${preset}"\n}`;
  return `${text.slice(0, first)}"preset": "${preset}",\n  ${text.slice(first)}`;
}

export class Editor {
  readonly #area = byId("policy", HTMLTextAreaElement);
  readonly #presets: HTMLElement[];
  /** The last text that was a valid policy. */
  policy: Policy = loadPolicy();

  constructor(onEdit: () => void) {
    const edited = (text: string) => {
      this.text = text;
      onEdit();
    };
    this.#area.addEventListener("input", () => edited(this.text));
    this.#presets = PRESETS.map((name) => button({}, () => edited(withPreset(this.text, name)), name));
    fill(byId("presets"), ...this.#presets);
  }

  get text(): string {
    return this.#area.value;
  }

  set text(text: string) {
    if (text !== this.#area.value) this.#area.value = text;
    let problems: CurblineError["problems"] = [];
    try {
      this.policy = loadPolicy(this.text);
    } catch (error) {
      if (!(error instanceof CurblineError)) throw error;
      problems = error.problems.slice(0, SHOWN_PROBLEMS);
    }
    this.#show(problems);
  }

  #show(problems: CurblineError["problems"]): void {
    const { text } = this;
    const wrong = linesOfProblems(text, problems);
    const lines = text
      .split("\n")
      .map((line, at) => h("div", wrong.includes(at + 1) ? "line mistaken" : "line", h("span", {}, ...paint(line))));
    fill(byId("painted"), ...lines.slice(0, 5000));
    this.#area.ariaInvalid = String(problems.length > 0);
    const span = presetSpan(text);
    const preset = span ? text.slice(span[0] + 1, span[1] - 1) : "default";
    for (const each of this.#presets) each.ariaPressed = String(each.textContent === preset);

    const items = problems.map((problem, at) => {
      const line = wrong[at];
      const jump = line !== undefined && button({ class: "jump" }, () => this.#goTo(line), `Line ${line}`);
      return h(
        "li",
        {},
        jump,
        " ",
        ...prose(problemText(line === undefined ? problem : { ...problem, path: undefined })),
      );
    });
    if (items.length === 0)
      fill(byId("problems"), h("p", "muted", icon("allow"), "Valid. Edit it, and the run is judged again."));
    else
      fill(
        byId("problems"),
        h("ul", "wrong", ...items),
        h("p", "muted", "The verdicts are those of the last valid policy."),
      );
  }

  #goTo(line: number): void {
    const lines = this.text.split("\n");
    const end = lines.slice(0, line).join("\n").length;
    this.#area.focus();
    this.#area.setSelectionRange(end - (lines[line - 1]?.trimStart().length ?? 0), end);
    byId("painted").children[line - 1]?.scrollIntoView({ block: "nearest" });
  }
}
