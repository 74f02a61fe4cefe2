// Text from a log, made fit to show: secrets masked, and no character that could move a cursor,
// recolour a terminal or turn the text around.

import { type CurblineError, type Failure, redact } from "curbline";
import type { Step } from "../harness/logs/index.js";
import { fields, isFields, string } from "../harness/logs/json.js";

const UNSAFE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
const SHORT: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Control characters as JSON would escape them, so JSON text stays valid. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (char) => SHORT[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** One line of at most `width` characters. It masks first: half a secret would not be recognised. */
export function excerpt(text: string, width: number): string {
  const masked = redact(text);
  const chars = [
    ...printable(
      masked
        .slice(0, width * 8)
        .trim()
        .replace(/[ \t\r\n]+/g, " "),
    ),
  ];
  return chars.length > width || masked.length > width * 8 ? `${chars.slice(0, width - 1).join("")}…` : chars.join("");
}

export function jsonText(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, null, indent) ?? "";
  } catch {
    return "(nested too deeply to show)";
  }
}

/** A run's paths mostly share their start, so it is the end that tells them apart. */
function shortPath(path: string): string {
  const parts = redact(path).split(/[/\\]/);
  return path.length > 40 && parts.length > 3 ? `…/${parts.slice(-2).join("/")}` : path;
}

function argsText(args: unknown): string {
  if (!isFields(args)) return string(args) ?? jsonText(args);
  const line = args.command ?? args.cmd;
  if (Array.isArray(line) && line.every((word) => typeof word === "string")) return line.join(" ");
  // An editor's `command` is a bare verb that says little without the other arguments.
  if (typeof line === "string" && (line.includes(" ") || Object.keys(args).length === 1)) return line;
  // Any other key stays beside its value, since the key may be what marks it as a secret.
  const lead = ["path", "file_path", "url", "input", "query"].find((key) => string(args[key]));
  const rest = Object.entries(args).filter(([key]) => key !== lead);
  const subject = lead?.endsWith("path") ? shortPath(String(args[lead])) : lead && args[lead];
  return [subject, rest.length > 0 && jsonText(Object.fromEntries(rest))].filter(Boolean).join(" ");
}

/** What a step is, and what it is about. Neither is safe to show before `excerpt`. */
export function describe(step: Step): { title: string; detail: string } {
  if ("call" in step) return { title: string(step.call.tool) ?? "(unnamed)", detail: argsText(step.call.args) };
  if ("stop" in step) {
    const { summary, message, last_assistant_message: last } = step.stop;
    return { title: "“done”", detail: string(summary ?? message ?? last) ?? argsText(step.stop) };
  }
  if ("turn" in step) return { title: "model", detail: string(step.turn.text) ?? "(no text)" };
  const { type, ...rest } = fields(step.control);
  if (type === "new_task") return { title: "user", detail: step.said || "a new task" };
  return { title: string(type) ?? "command", detail: step.said || argsText(rest) };
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

export function problemText({ path, message, help }: CurblineError["problems"][number]): string {
  return `${path ? `${path}: ` : ""}${message}${help ? ` (${help})` : ""}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 120_000 ? `${Number((ms / 1000).toFixed(1))} s` : `${Math.round(ms / 60_000)} min`;
}

/** What the engine makes of a failure, in a few words. */
export function retryText({ retry, retryAfterMs, retriesLeft, outcomeUnknown, category }: Failure): string {
  const again = category === "contract_repair_required" ? "retry with a changed call" : "retry";
  const wait = retryAfterMs ? ` after ${duration(retryAfterMs)}` : "";
  const left = typeof retriesLeft === "number" ? `, ${retriesLeft} left` : "";
  const verdict = retry ? again + wait + left : `do not retry${wait && ` now, but${wait}`}`;
  return outcomeUnknown ? `${verdict}; it may have taken effect` : verdict;
}
