// `curbline report`: what each rule did, over the logs of many runs.

import { basename, dirname } from "node:path";
import { type Event, type EventReport, inspect, reportEvents } from "curbline";
import { isFields } from "../harness/logs/json.js";
import { recordsOf } from "../harness/logs/records.js";
import { excerpt, plural } from "../show/describe.js";
import type { Effect } from "../show/findings.js";
import { Failure, UsageError } from "./errors.js";
import { bytesOf, filesUnder, isFolder, nameOf, place, unpack } from "./files.js";
import { parseOptions } from "./options.js";
import { readPolicy } from "./policy.js";
import { runsOf, STORE_HELP, STORE_OPTIONS, withStore } from "./store.js";
import { bold, columns, complain, dim, EFFECT_STYLES, type Line, print, printJson, styled, table } from "./terminal.js";

const help = `Show how often each rule fired, in how many runs, and with examples. A rule in shadow mode is shown
with what it would have done.

Usage: curbline report [FILE|FOLDER|-...] [--store DIR|URL] [--policy FILE] [--json]

It reads event logs (JSON Lines or lists, gzipped or not), or with no file the runs of a store.

Options:
  --policy FILE       also list this policy's rules that never fired
  --json              one object: runs, events, policies, rules and silent
${STORE_HELP}

Exit code: 0 when every log was read, 1 when one was not or there is no event, 2 for a wrong command line.
`;

const PAGE = 5000;

/** Most events are results, which no rule is behind. They are counted here, and not kept. */
class Intake {
  events = 0;
  isWhole = true;
  readonly runs = new Set<string>();
  readonly policies = new Set<string>();
  /** By run and hash, so that a log which is given twice counts once. */
  readonly kept = new Map<string, Event>();

  add(event: Event, source: string): void {
    if (String(event.type).startsWith("group_")) return;
    const runId = typeof event.runId === "string" ? event.runId : source;
    this.events++;
    this.runs.add(runId);
    // `curbline reset` writes its event without the run's policy.
    if (typeof event.policy === "string" && event.type !== "reset") this.policies.add(event.policy);
    if (isFields(event.data) && "effect" in event.data) this.kept.set(`${runId} ${event.hash}`, { ...event, runId });
  }

  fault(message: string): void {
    this.isWhole = false;
    complain(message);
  }

  /** In a folder, files of other kinds are passed over. */
  async read(path: string, isNamed: boolean): Promise<void> {
    const source = basename(path) === "events.jsonl" && dirname(path) !== "." ? dirname(path) : nameOf(path);
    const faults: string[] = [];
    let isLog = false;
    for await (const record of recordsOf(bytesOf(path), unpack)) {
      if ("fault" in record) faults.push(`${place(path, record.line)}: ${record.fault}`);
      for (const event of "fault" in record ? [] : [record.value].flat()) {
        if (isFields(event) && "seq" in event && "hash" in event) {
          isLog = true;
          this.add(event as unknown as Event, source);
        } else faults.push(`${place(path, record.line)}: not an event: it has no \`seq\` and \`hash\``);
      }
      if (faults.length >= 20 && !isLog) break;
    }
    if (isLog || isNamed) for (const fault of faults.slice(0, isLog ? 20 : 1)) this.fault(fault);
  }
}

function ruleLines(rules: EventReport["rules"], title: string, runs: number): Line[] {
  if (rules.length === 0) return [];
  const rows = rules.map(({ rule, effect, shadow, fired, runs: some }) => [
    bold(excerpt(rule, 96)),
    styled(EFFECT_STYLES[effect as Effect] ?? "bold", `${shadow ? "would " : ""}${excerpt(effect, 10)}`),
    plural(fired, "time"),
    `in ${some.toLocaleString("en-US")} of ${plural(runs, "run")}`,
  ]);
  const lines = table(rows).flatMap((row, index) => [
    row,
    ...(rules[index]?.examples ?? []).map(({ runId, seq, tool, reason }) =>
      dim(`      ${excerpt(`${runId} #${seq}  ${tool && `${tool}: `}${reason}`, columns() * 2)}`),
    ),
  ]);
  return ["", bold(title), ...lines];
}

export async function run(args: string[]): Promise<number> {
  const options = { policy: "string", json: "boolean", ...STORE_OPTIONS } as const;
  const parsed = parseOptions(args, { command: "report", help, options });
  if (parsed === undefined) return 0;
  const { values, operands } = parsed;
  if (operands.length > 0 && (values.store ?? values["state-dir"] ?? values.prefix)) {
    throw new UsageError("give logs or a store, not both", "report");
  }
  const stated = values.policy === undefined ? [] : inspect(await readPolicy(values.policy), undefined).rules;
  const intake = new Intake();
  for (const path of operands) {
    if (!(await isFolder(path))) await intake.read(path, true);
    else {
      for await (const file of filesUnder(path)) {
        if (file instanceof Failure) intake.fault(file.message);
        else if (/\.(jsonl?|ndjson)(\.gz)?$/.test(file)) await intake.read(file, false);
      }
    }
  }
  if (operands.length === 0) {
    await withStore(values, async ({ store }) => {
      for await (const { runId } of runsOf(store)) {
        for (let after = 0, full = true; full; after += PAGE) {
          const page = await store.events(runId, { after, limit: PAGE }).catch((error) => {
            if (error.code !== "store_damaged") throw error;
            intake.fault(error.message);
            return [];
          });
          for (const event of page) intake.add(event, runId);
          full = page.length === PAGE;
        }
      }
      return 0;
    });
  }
  if (intake.events === 0 && intake.isWhole)
    throw new Failure("found no event; for an agent's own logs, use `curbline replay`");
  if (intake.events === 0) return 1;

  const { rules } = reportEvents([...intake.kept.values()]);
  const [runs, policies] = [intake.runs.size, [...intake.policies]];
  const silent = (stated ?? []).filter((id) => rules.every(({ rule }) => rule !== id));
  const under = policies.length === 1 ? `, under the policy ${policies[0]}` : `, under ${policies.length} policies`;
  if (values.json) await printJson({ runs, events: intake.events, policies, rules, silent }, 2);
  else {
    await print([
      `${plural(intake.events, "event")} of ${plural(runs, "run")}${policies.length > 0 ? under : ""}.`,
      ...(rules.length === 0 ? ["No rule fired."] : []),
      ...ruleLines(
        rules.filter(({ shadow }) => !shadow),
        "Enforced",
        runs,
      ),
      ...ruleLines(
        rules.filter(({ shadow }) => shadow),
        "In shadow mode",
        runs,
      ),
      ...(silent.length > 0 ? ["", [bold("Never fired"), `  ${silent.join(", ")}`]] : []),
    ]);
  }
  return intake.isWhole ? 0 : 1;
}
