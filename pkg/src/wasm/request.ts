// The lines of a request, as `src/bindings/js.rs` reads them.
//
// Arguments, errors and outputs come from models and tools, so any value is accepted there, and each
// travels apart. The fields around them come from the calling program, and the core checks them.
import { CurblineError, isList, wrongType } from "./error.js";
import { ends, TOO_LARGE, toJson } from "./json.js";
import { isBytes, isFailedResponse } from "./natural.js";

const MIB = 1024 * 1024;
// These four are the limits of `src/base/limits.rs`.
const ARGS_BYTES = 4 * MIB;
export const OUTPUT_BYTES = 8 * MIB;
export const POLICY_BYTES = MIB / 4;
const STOP_BYTES = MIB;
/** Any other input. The longest in real use is a log of events. */
const OTHER_BYTES = 64 * MIB;

const RESULT_HELP = "pass what the tool returned as `{ output }`, and what it threw as `{ error }`";

type Fields = Record<string, unknown>;

function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !isList(value);
}

/** A caller's state as the engine takes it. */
export function stateOf(state: unknown): Uint8Array | undefined {
  if (state === undefined || state === null) return undefined;
  if (isBytes(state)) return state;
  throw wrongType(
    "state",
    "a Uint8Array",
    state,
    "pass the last state as it was returned, or `undefined` to start a run",
  );
}

function rejectCut(what: string): void {
  if (what !== TOO_LARGE) return;
  throw new CurblineError({ code: "too_large", message: `the input is past the limit of ${OTHER_BYTES} bytes` });
}

/** An input of the calling program's own, which is never cut. */
export function line(value: unknown): string {
  return toJson(value, OTHER_BYTES, rejectCut);
}

/** Text that JSON holds as it is, and short enough that looking costs less than `JSON.stringify`. */
const PLAIN = /^[ !#-[\]-~]{0,64}$/;

/** Most calls and results have only names and numbers around their free-form parts. */
function fieldsLine(fields: Fields): string {
  let text = "";
  for (const key of Object.keys(fields)) {
    const value = fields[key];
    if (value === undefined) continue;
    const isText = typeof value === "string" && PLAIN.test(value);
    if (!(isText || Number.isFinite(value)) || !PLAIN.test(key)) return line(fields);
    text += `${text && ","}"${key}":${isText ? `"${value}"` : value}`;
  }
  return `{${text}}`;
}

/** `nowMs` stands in for a time that the call lacks. */
export function callLines(call: unknown, nowMs?: number): string {
  if (!isObject(call)) return `${line(call)}\n\n`;
  const { rest, first: args } = split(call, "call", nowMs, "args");
  return `${fieldsLine(rest)}\n${argsLines(args)}`;
}

function argsLines(args: unknown): string {
  if (args === undefined) return "\n";
  let lost = "";
  const text = toJson(args, ARGS_BYTES, (what, offset) => {
    // Arguments this long are refused, whatever they lost.
    if (offset <= ARGS_BYTES) lost += `${offset}${JSON.stringify(what)}`;
  });
  return `${text}\n${lost}`;
}

/** An output that is text is not escaped, and `'` marks it. */
export function resultLines(result: unknown): { text: string; output: unknown } {
  if (!isObject(result)) throw wrongType("result", "an object", result, RESULT_HELP);
  // These have no fields to copy, so they would pass as an empty success.
  if (result instanceof Error || result instanceof Promise) {
    const message = `expected a result, found ${result instanceof Error ? "an Error" : "a Promise"}`;
    throw new CurblineError({ code: "invalid_type", message, path: "result", help: RESULT_HELP });
  }
  const { rest, first: error, second: output } = split(result, "result", undefined, "error", "output");
  if (isFailedResponse(output)) rest.httpStatus ??= output.status;
  const last = typeof output === "string" ? `'${ends(output, OUTPUT_BYTES)}` : anyLine(output);
  return { text: `${fieldsLine(rest)}\n${anyLine(error)}\n${last}`, output };
}

function anyLine(value: unknown): string {
  return value === undefined ? "" : toJson(value, OUTPUT_BYTES, undefined, "summary");
}

export function turnLine(turn: unknown, nowMs?: number): string {
  if (!isObject(turn)) return line(turn);
  const { rest, first: text } = split(turn, "turn", nowMs, "text");
  return line({ ...rest, text: typeof text === "string" ? ends(text, OUTPUT_BYTES) : text });
}

export function stopLine(payload: unknown): string {
  return toJson(payload, STOP_BYTES);
}

export function commandLines(command: unknown, nowMs?: number): string {
  if (!isObject(command)) return line(command);
  const { rest, first: call } = split(command, "command", nowMs, "call");
  if (!isObject(call)) return line({ ...rest, call });
  const { rest: fields, first: args } = split(call, "command.call", undefined, "args");
  return `${line({ ...rest, call: fields })}\n${argsLines(args)}`;
}

/** Takes up to two fields out of a copy, and adds the time. A spread would be slower to add to. */
function split(source: Fields, path: string, nowMs: number | undefined, first: string, second?: string) {
  try {
    const rest: Fields = {};
    for (const key in source) {
      if (key !== first && key !== second) rest[key] = source[key];
    }
    if (nowMs !== undefined) rest.nowMs ??= nowMs;
    return { rest, first: source[first], second: second && source[second] };
  } catch (cause) {
    throw new CurblineError({ code: "invalid_type", message: "a field cannot be read", path }, { cause });
  }
}
