// All that the commands print goes through here. A styled text is a value, not a string with escape
// codes in it, so every string can be stripped of control characters at the one exit.

import { once } from "node:events";
import { printable } from "../show/describe.js";
import type { Effect } from "../show/findings.js";

const CODES = { bold: "1", dim: "2", red: "31", green: "32", yellow: "33", magenta: "35", cyan: "36", alarm: "1;31" };

export type Style = keyof typeof CODES;
export type Span = string | { style: Style; text: string };
export type Line = Span | readonly Span[];

export const styled = (style: Style, text: string): Span => ({ style, text });
export const bold = (text: string) => styled("bold", text);
export const dim = (text: string) => styled("dim", text);

export const EFFECT_STYLES: Record<Effect, Style> = {
  allow: "green",
  warn: "yellow",
  ask: "magenta",
  refuse: "red",
  halt: "alarm",
};

function hasColour(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  return FORCE_COLOR ? FORCE_COLOR !== "0" : stream.isTTY === true && TERM !== "dumb";
}

function render(line: Line, colour: boolean): string {
  const paint = (span: Span) => {
    if (typeof span === "string") return printable(span);
    return colour ? `\x1b[${CODES[span.style]}m${printable(span.text)}\x1b[0m` : printable(span.text);
  };
  return `${[line].flat().map(paint).join("")}\n`;
}

export const columns = () => Math.max(60, Math.min(process.stdout.columns || 120, 160));

/** Breaks text at spaces into lines of at most `width`. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(/[ \t\r\n]+/)) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

/** Rows with their columns lined up. */
export function table(rows: readonly (readonly Span[])[], indent = "  "): Line[] {
  const length = (span: Span) => printable(typeof span === "string" ? span : span.text).length;
  const widths: number[] = [];
  for (const row of rows) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, length(cell));
  const gap = (cell: Span, at: number) => " ".repeat((widths[at] ?? 0) - length(cell) + 2);
  return rows.map((row) => [
    indent,
    ...row.flatMap((cell, at) => (at + 1 < row.length ? [cell, gap(cell, at)] : cell)),
  ]);
}

let progressShown = false;
let progressDue = Date.now() + 200;

export function clearProgress(): void {
  if (progressShown) process.stderr.write("\r\x1b[K");
  progressShown = false;
}

/** One line that is rewritten in place, on a terminal only, and only once the work has taken a while. */
export function progress(text: () => string): void {
  if (!process.stderr.isTTY || process.env.TERM === "dumb" || Date.now() < progressDue) return;
  progressDue = Date.now() + 100;
  progressShown = true;
  process.stderr.write(`\r\x1b[K${printable(text()).slice(0, (process.stderr.columns || 80) - 1)}`);
}

export function complain(message: string): void {
  clearProgress();
  process.exitCode = 1;
  process.stderr.write(render([styled("alarm", "error"), `: ${message}`], hasColour(process.stderr)));
}

/** Says what the user should know, though the command has done its work. */
export function caution(message: string): void {
  clearProgress();
  process.stderr.write(render([styled("yellow", "warning"), `: ${message}`], hasColour(process.stderr)));
}

/** For an error of standard output. */
export function quit(error: NodeJS.ErrnoException): never {
  // A reader such as `head` has seen enough.
  if (error.code !== "EPIPE") complain(`cannot write the output: ${error.message}`);
  process.exit();
}

/** Waits for a slow reader, so that the output does not pile up in memory. */
export async function print(lines: readonly Line[]): Promise<void> {
  if (lines.length === 0) return;
  if (process.stdout.isTTY) clearProgress();
  const colour = hasColour(process.stdout);
  if (!process.stdout.write(lines.map((line) => render(line, colour)).join(""))) await once(process.stdout, "drain");
}

export function printJson(value: unknown, indent?: number): Promise<void> {
  return print(JSON.stringify(value, null, indent).split("\n"));
}
