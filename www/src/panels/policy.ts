// The policy's card: the editor, the engine's word on the text, and the ways to another policy.

import { CurblineError, loadPolicy, type Policy, type Problem } from "curbline";
import { problemText } from "../../../pkg/src/show/describe.js";
import { toast } from "../chrome.js";
import { button, byId, fill, h, oneTabStop, prose } from "../dom.js";
import { Editor } from "../editor/editor.js";
import { placeProblem, placeRule, presetEdit, presetOf, withoutPlace } from "../editor/places.js";
import { download } from "../files.js";
import { icon } from "../icons.js";
import { drafts } from "../keeping/drafts.js";
import { POLICIES } from "../stories/index.js";

const PRESETS = ["default", "strict", "none"];
const SHOWN_PROBLEMS = 20;
const TIME = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "numeric" });

/** The policy as a replay uses it, or what is wrong with the text. */
export function check(text: string): { policy?: Policy; problems: readonly Problem[] } {
  try {
    const policy = loadPolicy(text);
    return { policy: policy.groups.length > 0 ? policy.alone() : policy, problems: [] };
  } catch (error) {
    if (!(error instanceof CurblineError)) throw error;
    return { problems: error.problems };
  }
}

export class PolicyCard {
  readonly #editor: Editor;
  readonly #menu = byId("policies", HTMLSelectElement);
  readonly #presets = PRESETS.map((name) => button({}, () => this.#setPreset(name), name));
  /** The text behind each entry of the menu. */
  #choices: string[] = [];
  #problems: readonly Problem[] = [];

  constructor(onEdit: (text: string) => void, onChoose: (text: string) => void) {
    this.#editor = new Editor(byId("policy"), onEdit);
    fill(byId("presets"), ...this.#presets);
    this.#menu.addEventListener("change", () => onChoose(this.#choices[Number(this.#menu.value)] ?? this.#editor.text));
    byId("undo").addEventListener("click", () => this.#editor.undo());
    byId("redo").addEventListener("click", () => this.#editor.redo());
    byId("save-policy").addEventListener("click", () => download("curbline.json", this.#editor.text));
    byId("to-policy").addEventListener("click", () => this.#editor.goTo());
    // After a click on a preset the focus is outside the editor, and the keys should work all the same.
    addEventListener("keydown", (event) => {
      const isTyping = (event.target as Element).closest(".trial, dialog, #policy");
      if (isTyping || !(event.ctrlKey || event.metaKey) || !/^[zy]$/i.test(event.key)) return;
      event.preventDefault();
      if (event.shiftKey || event.key === "y") this.#editor.redo();
      else this.#editor.undo();
    });
  }

  show(text: string, problems: readonly Problem[]): void {
    this.#editor.load(text);
    this.#problems = problems.slice(0, SHOWN_PROBLEMS);
    const preset = presetOf(text);
    for (const each of this.#presets) each.ariaPressed = String(each.textContent === preset);
    oneTabStop(byId("presets"));
    for (const [id, can] of Object.entries(this.#editor.can)) byId(id).ariaDisabled = String(!can);
    this.#showMenu(text);
    this.#showProblems();
  }

  /** Tints the lines of the rule that fired. */
  highlight(rule: string | undefined): void {
    this.#editor.highlight(rule === undefined ? undefined : placeRule(this.#editor.text, rule));
  }

  /** What takes the user to a rule, if it stands in the text. */
  wayTo(rule: string): (() => void) | undefined {
    if (placeRule(this.#editor.text, rule) === undefined) return undefined;
    return () => {
      this.highlight(rule);
      this.#editor.goTo(placeRule(this.#editor.text, rule)?.from);
    };
  }

  #setPreset(name: string): void {
    const isJson = this.#problems.every(({ code }) => code !== "invalid_json");
    const edit = isJson && presetEdit(this.#editor.text, name);
    if (edit) this.#editor.edit(edit);
    else toast("Mend the policy first: a preset cannot be set in a text that is not a JSON object.");
  }

  #showMenu(text: string): void {
    this.#choices = [];
    const option = (name: string, choice: string) => h("option", { value: this.#choices.push(choice) - 1 }, name);
    const ready = POLICIES.map(({ name, policy }) => option(name, policy));
    const own = drafts().map((draft) => option(`Yours, ${TIME.format(draft.editedMs)}`, draft.text));
    fill(
      this.#menu,
      !this.#choices.includes(text) && option("From a link", text),
      own.length > 0 && h("optgroup", { label: "Your policies" }, ...own),
      h("optgroup", { label: "Ready-made" }, ...ready),
    );
    this.#menu.value = String(this.#choices.indexOf(text));
  }

  #showProblems(): void {
    const placed = this.#problems.map((problem) => {
      const span = placeProblem(this.#editor.text, problem);
      const brief = span && !problem.file ? { ...problem, path: "", message: withoutPlace(problem.message) } : problem;
      return { span, message: problemText(brief) };
    });
    this.#editor.markMistakes(placed.flatMap(({ span, message }) => (span ? { ...span, message } : [])));
    const items = placed.map(({ span, message }) => {
      const jump =
        span && button({ class: "jump" }, () => this.#editor.goTo(span.from), `Line ${this.#editor.lineOf(span)}`);
      return h("li", {}, jump, " ", ...prose(message));
    });
    const valid = h("p", "muted", icon("allow"), "Valid. Type a quote to see the keys that fit.");
    const stale = h("p", "muted", "The verdicts are those of the last valid policy.");
    fill(byId("problems"), ...(items.length > 0 ? [h("ul", "wrong", ...items), stale] : [valid]));
  }
}
