// `curbline audit`: whether an event log is whole, and what is in it.

import { type Event, filterEvents, type Verification, verifyEvents } from "curbline";
import { defined, fields, isFields } from "../harness/logs/json.js";
import { recordsOf } from "../harness/logs/records.js";
import { excerpt, jsonText, plural } from "../show/describe.js";
import { suggestion } from "../show/suggestion.js";
import { Failure, UsageError } from "./errors.js";
import { bytesOf, nameOf, place, readSmallFile, unpack } from "./files.js";
import { parseOptions } from "./options.js";
import { failureOf, KEY_HELP, KEY_OPTIONS, readPolicy, withKey } from "./policy.js";
import { caution, complain, dim, type Line, print, printJson, type Span, styled, table } from "./terminal.js";

const help = `Verify an event log (JSON Lines or a list) and list it. The whole log is verified, whatever is listed.

Usage: curbline audit FILE [--state FILE] [--mission M] [--work-package W] [--type T] [--json]

Options:
  --state FILE        the run's state; without it, a log whose end was cut off looks whole
  --mission M         list only this mission's events
  --work-package W    list only this work package's events
  --type T            list only events of this type, such as refusal
  --json              one object: ok, verified, anchored, fault and events
${KEY_HELP}

Exit code: 0 when the log is whole, 1 when it is not or cannot be read, 2 for a wrong command line.
`;

async function readEvents(path: string): Promise<{ events: Event[]; lines: number[]; faults: string[] }> {
  const log = { events: [] as Event[], lines: [] as number[], faults: [] as string[] };
  for await (const record of recordsOf(bytesOf(path), unpack)) {
    if ("fault" in record) {
      if (log.faults.push(`${place(path, record.line)}: ${record.fault}`) === 20) break;
      continue;
    }
    for (const [index, event] of [record.value].flat().entries()) {
      const line = record.itemLines?.[index] ?? record.line;
      if (!isFields(event)) log.faults.push(`${place(path, line)}: an event must be an object`);
      else log.lines[log.events.push(event as unknown as Event) - 1] = line;
    }
  }
  if (log.events.some((event) => "seq" in event || "hash" in event)) return log;
  if (log.events.length > 0)
    throw new Failure(`${nameOf(path)}: not an event log: no record has a \`seq\` or a \`hash\``);
  throw new Failure(log.faults[0] ?? `${nameOf(path)}: the file holds no event`);
}

/** The log may have been tampered with, so no field is trusted to have its type. */
function rowOf(event: unknown): Span[] {
  const { seq, atMs, type, severity, mission, workPackage, tool, code, reason } = fields(event);
  const text = (value: unknown, width: number) => excerpt(typeof value === "string" ? value : jsonText(value), width);
  const time = new Date(typeof atMs === "number" ? atMs : Number.NaN).toJSON()?.replace(/\.\d+/, "") ?? "";
  const style = severity === "info" ? "bold" : severity === "warning" ? "yellow" : "red";
  const scope = [mission, workPackage].flatMap((part) => text(part, 30) || []).join("/");
  const why = [text(code, 40), text(reason, 160)].filter(Boolean).join(": ");
  return [dim(text(seq, 10)), dim(time), styled(style, text(type, 30)), scope, text(tool, 30), why];
}

function listing(events: readonly Event[]): Line[] {
  const rows = events.map(rowOf);
  const used = (rows[0] ?? []).map((_, at) => rows.some((row) => (fields(row[at]).text ?? row[at]) !== ""));
  return table(rows.map((row) => row.filter((_, at) => used[at])));
}

function conclusion({ ok, verified, anchored }: Verification): Line[] {
  if (!ok) return [[styled("alarm", "✗ The log is not whole"), `: ${plural(verified, "event")} verified.`]];
  const head = styled("green", `✓ ${plural(verified, "event")} verified`);
  if (anchored) return [[head, ": the log is whole, and ends where the state says."]];
  return [
    [head, ": each follows from the one before."],
    styled("yellow", "Without --state, a log whose end was cut off or rewritten cannot be told from a whole one."),
  ];
}

export async function run(args: string[]): Promise<number> {
  const filters = { mission: "string", "work-package": "string", type: "string" } as const;
  const options = { state: "string", json: "boolean", ...filters, ...KEY_OPTIONS } as const;
  const parsed = parseOptions(args, { command: "audit", help, options, operand: "an event log" });
  if (parsed === undefined) return 0;
  const { values, operands } = parsed;
  const [path] = operands;
  if (values["key-file"] && !values.state) throw new UsageError("`--key-file` needs `--state`", "audit");
  const policy = await withKey(await readPolicy(undefined), values);
  const state = values.state === undefined ? undefined : await readSmallFile(values.state);
  const { events, lines, faults } = await readEvents(path);
  let verification: Verification;
  let listed: Event[];
  try {
    verification = verifyEvents(policy, state, events);
    listed = filterEvents(
      events,
      defined({ mission: values.mission, workPackage: values["work-package"], type: values.type }),
    );
  } catch (error) {
    throw failureOf(error, fields(error).code === "state_inconsistent" ? (values.state ?? path) : path);
  }
  const { fault } = verification;
  if (fault) faults.push(`${place(path, lines[fault.index])}: ${fault.code}: ${fault.message}`);
  const result = { ...verification, ok: verification.ok && faults.length === 0 };
  const shown =
    listed.length < events.length ? [dim(`Listed ${listed.length} of ${plural(events.length, "event")}.`)] : [];
  // Set first, so that a reader who closes the pipe early does not turn a broken log into a success.
  if (!result.ok) process.exitCode = 1;
  if (values.json) await printJson({ ...result, events: listed });
  else await print([...listing(listed), "", ...shown, ...conclusion(result)]);
  const types = [...new Set(events.map(({ type }) => String(type)))];
  if (values.type !== undefined && !types.includes(values.type)) {
    const hint = suggestion(values.type, types) || `; the log has ${excerpt(types.join(", "), 300)}`;
    caution(`no event has the type \`${values.type}\`${hint}`);
  }
  for (const message of faults) complain(message);
  return result.ok ? 0 : 1;
}
