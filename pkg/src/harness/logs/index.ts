// Reads the runs in a log of any known format, as they arrive. Whatever cannot be read is a fault
// that names its cause, so that a file which was not understood never passes for a quiet run.

import { documentOf, formatOf } from "./detect.js";
import { isOwnStep, OWN_FORMAT, ownSteps, stepOf } from "./formats/curbline.js";
import { openai } from "./formats/openai.js";
import { type Fields, fields, isFields, objects } from "./json.js";
import { type Fault, type JsonRecord, NOT_JSON, recordsOf } from "./records.js";
import { type Format, MissingPart, type Run, RunBuilder, type Source, type Step } from "./run.js";
import type { Bytes, Unpack } from "./text.js";

export { isCompanion } from "./detect.js";
export { OWN_FORMAT } from "./formats/curbline.js";
export type { Fault } from "./records.js";
export type { CallStep, Run, Step } from "./run.js";

type Found = Run | Fault;

const KNOWN =
  "Claude Code, Codex, Gemini CLI, OpenAI, Anthropic, SWE-agent, mini-swe-agent, OpenHands, ATIF and Curbline logs";
const STRAY = "not a run: it has no `steps`, and is in no other known format";
/** A file that starts with this many faults is something else, and may be huge. */
const PATIENCE = 200;

class Reader {
  readonly #name: string;
  readonly #open: Source["open"];
  #runs = 0;

  constructor(name: string, open: Source["open"]) {
    this.#name = name;
    this.#open = open;
  }

  /** Yields a document's run at once. An entry waits in `loose` for the rest of its run. */
  *take({ value, line, itemLines }: JsonRecord, loose: JsonRecord[], depth = 0): Generator<Found> {
    if (Array.isArray(value) && depth < 3) {
      if (value.length === 0) return yield { fault: "the list is empty", line };
      const entries: JsonRecord[] = [];
      for (const [index, item] of value.entries()) {
        yield* this.take({ value: item, line: itemLines?.[index] ?? line }, entries, depth + 1);
      }
      return yield* this.gather(entries);
    }
    const document = isFields(value) ? documentOf(value) : undefined;
    if (document)
      yield this.#foreign(document.format, document.entries, line, { document: fields(value), open: this.#open });
    else if (isFields(value) && "steps" in value) yield this.#own(value, line);
    else loose.push({ value, line });
  }

  /** Makes one run of loose entries. */
  *gather(loose: readonly JsonRecord[]): Generator<Found> {
    const entries = objects(loose.map((record) => record.value));
    const format = formatOf(entries);
    const line = loose[0]?.line ?? 1;
    if (format === undefined && entries.some(isOwnStep)) return yield* this.#ownByLine(loose, line);
    for (const record of loose) if (!format || !isFields(record.value)) yield { fault: STRAY, line: record.line };
    if (format) yield this.#foreign(format, entries, line);
  }

  *#ownByLine(records: readonly JsonRecord[], start: number): Generator<Found> {
    const steps: Step[] = [];
    const stepLines: number[] = [];
    for (const { value, line } of records) {
      const step = stepOf(value);
      if (typeof step === "string") yield { fault: `the step ${step}`, line };
      else stepLines[steps.push(step) - 1] = line;
    }
    yield { ...this.#run(OWN_FORMAT, start, steps), stepLines };
  }

  #own({ id, success, steps: values }: Fields, line: number): Found {
    const steps = Array.isArray(values) ? ownSteps(values) : { fault: "`steps` is not a list" };
    if (!Array.isArray(steps)) return { fault: steps.fault, line };
    const run = { ...this.#run(OWN_FORMAT, line, steps), ...(typeof success === "boolean" && { success }) };
    return typeof id === "string" || typeof id === "number" ? { ...run, id } : run;
  }

  #foreign(format: Format, entries: Fields[], line: number, source?: Source): Found {
    const builder = new RunBuilder();
    try {
      format.read(entries, builder, source);
    } catch (error) {
      if (error instanceof RangeError) return { fault: "a value is nested too deeply or is too large", line };
      if (error instanceof MissingPart) return { fault: error.message, line };
      throw error;
    }
    return this.#run(format.name, line, builder.steps);
  }

  #run(format: string, line: number, steps: Step[]): Run {
    return { id: ++this.#runs === 1 ? this.#name : `${this.#name}#${this.#runs}`, format, line, steps };
  }
}

async function* everything(bytes: Bytes, name: string, unpack: Unpack, open: Source["open"]): AsyncGenerator<Found> {
  const reader = new Reader(name, open);
  const loose: JsonRecord[] = [];
  let faults = 0;
  let records = 0;
  for await (const record of recordsOf(bytes, unpack)) {
    if ("fault" in record) {
      yield record;
      if (records === 0 && ++faults === PATIENCE) return;
    } else {
      records++;
      yield* reader.take(record, loose);
    }
  }
  yield* reader.gather(loose);
}

/** Any list of roles and texts passes for a chat, even one whose calls are in a form that we do not know. */
function isBareChat(found: Found): boolean {
  return "steps" in found && found.format === openai.name && !found.steps.some((step) => "call" in step);
}

/** Why a file gave no run, in as few faults as tell the story. */
function explain(held: readonly Found[]): Fault[] {
  const faults = held.filter((found) => "fault" in found);
  const [first] = faults;
  if (faults.length < held.length) {
    return [...faults, { fault: "it holds chat messages, but no tool call in OpenAI's or Anthropic's form" }];
  }
  if (first === undefined) return [{ fault: "the file is empty" }];
  const foreign = (fault: Fault) => fault.fault === STRAY || fault.fault === NOT_JSON;
  if (!foreign(first) && faults.length < PATIENCE) return faults.filter((fault) => !foreign(fault));
  const why = first.fault === STRAY ? "this JSON is no log" : "this is not JSON";
  return [{ ...first, fault: `unknown format: ${why} (Curbline reads ${KNOWN})` }];
}

/** The runs and faults of one file. Runs that have no id of their own are called after `name`. */
export async function* readLog(
  bytes: Bytes,
  name: string,
  unpack: Unpack,
  open?: Source["open"],
): AsyncGenerator<Found> {
  let held: Found[] | undefined = [];
  for await (const found of everything(bytes, name, unpack, open)) {
    if (held && ("fault" in found || isBareChat(found))) {
      held.push(found);
      continue;
    }
    yield* held ?? [];
    held = undefined;
    yield found;
  }
  if (held) yield* explain(held);
}
