// One run, for people: what was warned or stopped, and why. A loop draws the same finding again and
// again, so findings that follow one another with one effect and code are told once.

import type { Verdict } from "curbline";
import type { Run } from "../harness/logs/index.js";
import { describe, excerpt, plural, retryText } from "../show/describe.js";
import { type Effect, effectOf, type Finding, leadingVerdict, type Marks } from "../show/findings.js";
import type { Judged } from "../show/replay.js";
import { type Spending, spendingText } from "../show/savings.js";
import { bold, columns, dim, EFFECT_STYLES, type Line, type Span, styled, table, wrap } from "./terminal.js";

export interface Replayed {
  run: Run;
  calls: number;
  findings: Finding[];
  /** The steps with a finding, and the commands. */
  notable: Judged[];
  marks: Marks;
  spent: Spending;
  /** What the turns after the first stop cost. */
  saved: Spending;
}

interface Group {
  first: Judged;
  verdict: Verdict | undefined;
  key: string;
  /** The numbers of the calls that drew the same finding. */
  again: number[];
}

const MARKS: Record<Effect, string> = { allow: "✓", warn: "!", ask: "?", refuse: "✗", halt: "■" };
const INDENT = " ".repeat(15);

function groupsOf(notable: readonly Judged[], trace: boolean): Group[] {
  const groups: Group[] = [];
  for (const judged of notable) {
    const verdict = leadingVerdict(judged);
    const effect = effectOf(verdict);
    const isCommand = "control" in judged.step;
    if (isCommand ? isNewTask(judged) : effect === "allow" && !trace) continue;
    const cause = verdict?.loop || effect === "halt" ? "" : (verdict?.failure?.reason ?? verdict?.reason);
    const key =
      "call" in judged.step || "turn" in judged.step ? `${effect} ${verdict?.code} ${cause?.replace(/\d+/g, "")}` : "";
    const last = groups.at(-1);
    if (key === "" || last?.key !== key) groups.push({ first: judged, verdict, key, again: [] });
    else if ("call" in judged.step) last.again.push(judged.ran + 1);
  }
  return groups;
}

function isNewTask({ step }: Judged): boolean {
  return "control" in step && step.control.type === "new_task";
}

/** As in "4-7, 9". */
export function ranges(numbers: readonly number[]): string {
  const spans: [number, number][] = [];
  for (const number of numbers) {
    const last = spans.at(-1);
    if (last?.[1] === number - 1) last[1] = number;
    else spans.push([number, number]);
  }
  const shown = spans.slice(0, 8).map(([from, to]) => (from === to ? `${from}` : `${from}-${to}`));
  return shown.join(", ") + (spans.length > 8 ? ", …" : "");
}

function paragraph(label: string, text: string): Line[] {
  const lines = wrap(`${label} ${excerpt(text, 800)}`, columns() - INDENT.length);
  return lines.map((line, at) => (at === 0 ? [INDENT, dim(label), line.slice(label.length)] : [INDENT, line]));
}

function badge({ first, verdict }: Group): Span {
  const effect = effectOf(verdict);
  if (verdict === undefined) return dim("·".padEnd(9));
  if (effect === "allow" && first.after?.failure) return styled("cyan", "• failed".padEnd(9));
  return styled(EFFECT_STYLES[effect], `${MARKS[effect]} ${effect}`.padEnd(9));
}

function linesOf(group: Group, trace: boolean): Line[] {
  const { first, verdict, again } = group;
  const { title, detail } = describe(first.step);
  const name = excerpt(title, 40);
  const number = "call" in first.step ? String(first.ran + 1) : "";
  const about = excerpt(detail, Math.max(20, columns() - INDENT.length - name.length - 2));
  const lines: Line[] = [[dim(`${number.padStart(4)}  `), badge(group), bold(name), about && `  ${about}`]];
  if (first.error) lines.push(...paragraph(`${first.error.code}:`, first.error.message));
  if (verdict === undefined) return lines;
  if (effectOf(verdict) !== "allow") lines.push(...paragraph(`${verdict.code}:`, verdict.reason));
  if (trace) {
    const failure = first.after?.failure;
    if (failure) lines.push(...paragraph("failure:", `${failure.category} (${failure.reason}); ${retryText(failure)}`));
    if (verdict.advice) lines.push(...paragraph("advice:", verdict.advice));
    const width = columns() - INDENT.length - 24;
    const gates = verdict.trace.map(({ gate, effect, reason }) => [
      styled(EFFECT_STYLES[effect], `${MARKS[effect]} ${gate}`),
      dim(excerpt(reason, width)),
    ]);
    lines.push(...table(gates, `${INDENT}  `));
  }
  if (again.length > 0)
    lines.push([INDENT, dim(`and the same at call${again.length > 1 ? "s" : ""} ${ranges(again)}`)]);
  return lines;
}

/** No lines for a run in which there is nothing to see. */
export function timeline({ run, calls, notable, marks, saved }: Replayed, trace: boolean): Line[] {
  const groups = groupsOf(notable, trace);
  if (groups.every(({ first, verdict }) => verdict === undefined && !first.error)) return [];
  const facts = [
    run.format,
    plural(calls, "call"),
    marks.firstWarn !== null && `first warned after ${marks.firstWarn}`,
    marks.firstStop !== null && `first stopped after ${marks.firstStop}`,
    spendingText(saved) && `which saves ${spendingText(saved)}`,
  ];
  const heading = [bold(excerpt(String(run.id), 300)), dim(`  ${facts.filter(Boolean).join(", ")}`)];
  return [heading, ...groups.flatMap((group) => linesOf(group, trace))];
}
