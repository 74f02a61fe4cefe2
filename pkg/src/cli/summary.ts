// The totals at the end of a replay.

import { plural } from "../show/describe.js";
import { type Effect, keepsBack, stops } from "../show/findings.js";
import { nothingSpent, spendingText } from "../show/savings.js";
import { bold, columns, dim, EFFECT_STYLES, type Line, styled, table, wrap } from "./terminal.js";
import type { Replayed } from "./timeline.js";

/** The runs of one file that drew no warning. */
export function quietLine(file: string, quiet: { runs: number; calls: number; others: number; format: string }): Line {
  if (quiet.calls === 0 && quiet.others === 0) return [`- ${file}  `, dim(`${quiet.format}, no tool call to judge`)];
  const runs = quiet.runs + quiet.others > 1 ? `${plural(quiet.runs, quiet.others > 0 ? "other run" : "run")}, ` : "";
  return [
    styled("green", "✓"),
    ` ${file}  `,
    dim(`${quiet.format}, ${runs}${plural(quiet.calls, "call")}, left alone`),
  ];
}

export class Tally {
  runs = 0;
  calls = 0;
  faults = 0;
  skipped = 0;
  #warned = 0;
  #stopped = 0;
  #sentBack = 0;
  #callsAfterStop = 0;
  #failures = 0;
  readonly #spent = nothingSpent();
  readonly #saved = nothingSpent();
  readonly #causes = new Map<string, { effect: Effect; code: string; runs: number }>();

  add({ calls, findings, marks, spent, saved }: Replayed): void {
    for (const key of ["tokens", "costUsd"] as const) {
      this.#spent[key] += spent[key];
      this.#saved[key] += saved[key];
    }
    this.runs++;
    this.calls += calls;
    this.#failures += findings.filter(({ verdict }) => verdict.failure).length;
    const alarms = findings.filter(({ effect }) => effect !== "allow");
    if (alarms.some(keepsBack)) this.#stopped++;
    else if (alarms.some(({ effect }) => stops(effect))) this.#sentBack++;
    else if (alarms.length > 0) this.#warned++;
    this.#callsAfterStop += calls - (marks.firstStop ?? calls);
    const causes = new Map(alarms.map(({ effect, verdict: { code } }) => [`${effect} ${code}`, { effect, code }]));
    for (const [key, cause] of causes)
      this.#causes.set(key, { ...cause, runs: (this.#causes.get(key)?.runs ?? 0) + 1 });
  }

  lines(): Line[] {
    if (this.runs === 0) return [];
    const count = (value: number) => value.toLocaleString("en-US");
    const quiet = this.runs - this.#stopped - this.#sentBack - this.#warned;
    const sentBack = this.#sentBack > 0 ? `${count(this.#sentBack)} sent back at “done”, ` : "";
    const causes = [...this.#causes.values()].sort((a, b) => b.runs - a.runs);
    const notes = [
      this.#callsAfterStop > 0 && `${plural(this.#callsAfterStop, "call")} came at or after a run's first stop.`,
      spendingText(this.#saved) &&
        `Stopping there saves ${spendingText(this.#saved)}, of ${spendingText(this.#spent)}.`,
      this.#failures > 0 && `${plural(this.#failures, "call")} failed.`,
      this.skipped > 0 && `Passed over ${plural(this.skipped, "file")} of another kind.`,
    ].filter(Boolean);
    return [
      "",
      [
        bold(`${plural(this.runs, "run")}, ${plural(this.calls, "call")}`),
        `: ${count(this.#stopped)} stopped, ${sentBack}${count(this.#warned)} only warned, ${count(quiet)} left alone`,
      ],
      ...table(
        causes.map(({ effect, code, runs }) => [styled(EFFECT_STYLES[effect], effect), code, plural(runs, "run")]),
      ),
      ...(notes.length > 0 ? wrap(notes.join(" "), columns()).map(dim) : []),
      ...(this.faults > 0 ? [styled("red", `Not all of the input was judged: ${plural(this.faults, "error")}.`)] : []),
    ];
  }
}
