// Two policies on the same logs: the verdicts that change, run by run and in total.

import { describe, excerpt, plural } from "../show/describe.js";
import type { Effect, Finding } from "../show/findings.js";
import { bold, columns, dim, EFFECT_STYLES, type Line, type Span, styled, table } from "./terminal.js";
import { type Replayed, ranges } from "./timeline.js";

interface Side {
  effect: Effect;
  code?: string;
  rule?: string | undefined;
  reason?: string;
}

export interface Change extends Pick<Finding, "index" | "step" | "at" | "phase" | "tool"> {
  from: Side;
  to: Side;
}

const sideOf = (finding: Finding | undefined): Side => {
  if (finding === undefined) return { effect: "allow" };
  const { code, rule, reason } = finding.verdict;
  return { effect: finding.effect, code, rule, reason };
};

const label = ({ effect, rule, code }: Side) => (effect === "allow" ? effect : `${effect} (${rule ?? code})`);

/** A verdict changes when its effect does, or the rule behind it. */
export function changesOf(old: Replayed, proposed: Replayed): Change[] {
  const byPlace = ({ findings }: Replayed) =>
    new Map(findings.filter(({ effect }) => effect !== "allow").map((each) => [`${each.index} ${each.phase}`, each]));
  const [before, after] = [byPlace(old), byPlace(proposed)];
  return [...new Map([...before, ...after])]
    .map(([key, { index, step, at, phase, tool }]) => {
      return { index, step, at, phase, tool, from: sideOf(before.get(key)), to: sideOf(after.get(key)) };
    })
    .filter(({ from, to }) => label(from) !== label(to))
    .sort((a, b) => a.index - b.index || a.at - b.at);
}

const shift = ({ from, to }: Change): Span[] => [
  styled(EFFECT_STYLES[from.effect], label(from)),
  " → ",
  styled(EFFECT_STYLES[to.effect], label(to)),
];

const kindOf = ({ from, to }: Change) => `${label(from)} ${label(to)}`;

/** Each kind of change is told once a run, at the first step that shows it. */
export function changeLines({ run }: Replayed, changes: readonly Change[]): Line[] {
  if (changes.length === 0) return [];
  const kinds = new Map<string, { first: Change; again: Set<number> }>();
  for (const change of changes) {
    const kind = kinds.get(kindOf(change));
    if (kind === undefined) kinds.set(kindOf(change), { first: change, again: new Set() });
    else if (change.tool !== undefined && change.step !== kind.first.step) kind.again.add(change.step);
  }
  const width = columns() - 8;
  const lines: Line[] = [
    [bold(excerpt(String(run.id), 300)), dim(`  ${run.format}, ${plural(changes.length, "change")}`)],
  ];
  for (const { first, again } of kinds.values()) {
    const step = run.steps[first.index];
    const { title, detail } = step ? describe(step) : { title: "", detail: "" };
    const number = first.tool === undefined ? "" : String(first.step);
    lines.push([dim(`${number.padStart(4)}  `), bold(excerpt(title, 40)), `  ${excerpt(detail, width - 42)}`]);
    lines.push(
      ["      ", ...shift(first)],
      ["      ", dim(excerpt(first.to.reason ?? first.from.reason ?? "", width))],
    );
    if (again.size > 0)
      lines.push(["      ", dim(`and the same at call${again.size > 1 ? "s" : ""} ${ranges([...again])}`)]);
  }
  return lines;
}

export class ChangeTally {
  #runs = 0;
  #changed = 0;
  #newlyStopped = 0;
  #noLongerStopped = 0;
  readonly #kinds = new Map<string, { change: Change; verdicts: number }>();

  add(old: Replayed, proposed: Replayed, changes: readonly Change[]): void {
    this.#runs++;
    if (changes.length > 0) this.#changed++;
    const [was, is] = [old.marks.firstStop !== null, proposed.marks.firstStop !== null];
    if (is && !was) this.#newlyStopped++;
    if (was && !is) this.#noLongerStopped++;
    for (const change of changes) {
      this.#kinds.set(kindOf(change), { change, verdicts: (this.#kinds.get(kindOf(change))?.verdicts ?? 0) + 1 });
    }
  }

  lines(): Line[] {
    if (this.#runs === 0) return [];
    if (this.#changed === 0) return [[bold(plural(this.#runs, "run")), ": no verdict changes"]];
    const kinds = [...this.#kinds.values()].sort((a, b) => b.verdicts - a.verdicts);
    const stops = `${this.#newlyStopped} newly stopped, ${this.#noLongerStopped} no longer stopped`;
    return [
      "",
      [bold(plural(this.#runs, "run")), `: verdicts change in ${this.#changed}; ${stops}`],
      ...table(kinds.map(({ change, verdicts }) => [...shift(change).with(1, "→"), plural(verdicts, "verdict")])),
    ];
  }
}
