// The page's state: a run, a policy and a selected step. A change to either of the first two judges the run again.

import { inspect } from "curbline";
import type { CallStep, Run, Step } from "../../pkg/src/harness/logs/index.js";
import { excerpt, plural } from "../../pkg/src/show/describe.js";
import { setUpAdding } from "./adding.js";
import { addressOf, keepAddress, readAddress } from "./address.js";
import { setUpTheme, showFaults, showTotals, toast } from "./chrome.js";
import { byId, fill, h, prose } from "./dom.js";
import { Editor } from "./editor.js";
import { readFiles, setUpFiles } from "./files.js";
import { addIcons } from "./icons.js";
import { type Judgement, judge, mostTelling } from "./judgement.js";
import { showEvents, showState } from "./state.js";
import { DEFAULT_POLICY, STORIES, type Story } from "./stories.js";
import { Timeline } from "./timeline.js";
import { showStep } from "./verdict.js";

class Playground {
  readonly #menu = byId("story", HTMLSelectElement);
  readonly #timeline = new Timeline((index) => this.#select(index, true));
  readonly #editor = new Editor(() => this.#judge());
  /** Absent while a log is shown. */
  #story: Story | undefined;
  #runs: Run[] = [];
  #steps: readonly Step[] = [];
  #judgement: Judgement | undefined;
  #selected = 0;
  /** Where the selection goes once the run is judged. It outlives a judgement that an edit cut short. */
  #goal: "telling" | "last" | undefined;
  #judging = new AbortController();

  constructor() {
    this.#menu.addEventListener("change", () => {
      const story = STORIES.find(({ id }) => id === this.#menu.value);
      showFaults([]);
      if (story) this.#openStory({ story, policy: story.policy });
      else this.#openRun(Number(this.#menu.value));
    });
    addEventListener("hashchange", () => this.#openStory(readAddress()));
    byId("share").addEventListener("click", () => this.#share());
    setUpFiles((files) => this.#openFiles(files));
    setUpAdding(
      () => this.#steps[this.#selected],
      (step) => this.#add(step),
    );
    this.#fillMenu();
    this.#openStory(readAddress());
  }

  #fillMenu(): void {
    const examples = h(
      "optgroup",
      { label: "Examples" },
      ...STORIES.map(({ id, name }) => h("option", { value: id }, name)),
    );
    const own = h("optgroup", { label: "Your log" });
    for (const [index, { id }] of this.#runs.entries())
      own.append(h("option", { value: index }, excerpt(String(id), 80)));
    fill(this.#menu, examples, this.#runs.length > 0 && own);
  }

  #open(value: string, title: string, blurb: string, steps: readonly Step[]): void {
    this.#menu.value = value;
    fill(byId("title"), title);
    fill(byId("blurb"), ...prose(blurb));
    this.#steps = steps;
    this.#goal = "telling";
    this.#judge();
  }

  #openStory({ story, policy }: { story: Story; policy: string }): void {
    this.#story = story;
    // In this order, so that a link whose policy is not valid falls back to the example's own.
    this.#editor.text = story.policy;
    this.#editor.text = policy;
    this.#open(story.id, story.title, story.blurb, story.steps);
  }

  #openRun(index: number): void {
    const run = this.#runs[index];
    if (run === undefined) return;
    // An example's rules would say little about someone's own run, but rules that they wrote are the point.
    if (this.#editor.text === this.#story?.policy) this.#editor.text = DEFAULT_POLICY;
    this.#story = undefined;
    const place =
      this.#runs.length > 1 ? `Run ${index + 1} of ${plural(this.#runs.length, "run")}; the menu has the others. ` : "";
    const blurb = `Format: ${run.format}. ${place}The replay goes on past a stop, since the log does.`;
    this.#open(String(index), excerpt(String(run.id), 100), blurb, run.steps);
  }

  async #openFiles(files: File[]): Promise<void> {
    if (files.length === 0) return;
    document.body.ariaBusy = "true";
    const { runs, faults } = await readFiles(files);
    document.body.ariaBusy = "false";
    showFaults(faults, runs.length > 0 ? "Part of the log could not be read" : "The log could not be read");
    if (runs.length === 0) return;
    this.#runs = runs;
    this.#fillMenu();
    this.#openRun(0);
  }

  #add({ call, result }: CallStep): void {
    const last = this.#steps.findLast((step) => "call" in step && step.call.agent === call.agent) as
      | CallStep
      | undefined;
    const turn = typeof last?.call.turn === "number" ? last.call.turn + 1 : undefined;
    this.#steps = [...this.#steps, { call: { ...call, turn }, result }];
    this.#goal = "last";
    this.#judge();
  }

  async #judge(): Promise<void> {
    keepAddress(addressOf(this.#story, this.#story && this.#editor.text));
    this.#judging.abort();
    this.#judging = new AbortController();
    const { signal } = this.#judging;
    document.body.ariaBusy = "true";
    const judgement = await judge(this.#editor.policy, this.#steps, this.#story !== undefined, signal);
    if (judgement === undefined || signal.aborted) return;
    const { rows } = judgement;
    const goal = this.#goal;
    this.#goal = undefined;
    this.#judgement = judgement;
    this.#timeline.show(rows);
    showTotals(rows);
    const telling = () => this.#story?.focus ?? mostTelling(rows);
    this.#select(goal === "last" ? rows.length - 1 : goal ? telling() : this.#selected, goal !== undefined);
    document.body.ariaBusy = "false";
  }

  #select(index: number, reveal: boolean): void {
    if (this.#judgement === undefined) return;
    const { policy, rows } = this.#judgement;
    const row = rows[index];
    const report = inspect(policy, row?.state);
    this.#selected = index;
    this.#timeline.select(index, reveal);
    if (row) showStep(row, report.gates);
    else
      for (const id of ["verdict", "advice", "exchange"])
        fill(byId(id), h("p", "muted empty", "This run has no steps."));
    showState(report);
    showEvents(rows, index, report.events);
  }

  async #share(): Promise<void> {
    const address = addressOf(this.#story, this.#editor.text);
    const what = this.#story ? "this example and its policy" : "the policy, and nothing of your log";
    try {
      await navigator.clipboard.writeText(address);
      toast(`Copied a link to ${what}.`);
    } catch {
      history.replaceState(null, "", address);
      toast(`The address bar now has a link to ${what}.`);
    }
  }
}

addIcons();
setUpTheme();
try {
  new Playground();
} catch (error) {
  showFaults([String(error)], "The engine did not start. It needs a browser with WebAssembly.");
}
