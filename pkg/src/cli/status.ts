// `curbline status`: how the stored runs and groups stand, with an exit code for CI.

import { join } from "node:path";
import { type GroupInspection, type Inspection, openGroup, type Policy, type StoreEntry } from "curbline";
import { excerpt, plural } from "../show/describe.js";
import { nameOf } from "../stores/file/names.js";
import { isDamage } from "../wasm/error.js";
import { Failure } from "./errors.js";
import { type GroupName, parseGroup } from "./groups.js";
import { parseOptions } from "./options.js";
import { readPolicy } from "./policy.js";
import { type RunStatus, statusOf } from "./standing.js";
import {
  type Contents,
  contentsOf,
  noRecord,
  noSuchRun,
  type Place,
  runsOf,
  STORE_HELP,
  STORE_OPTIONS,
  withStore,
} from "./store.js";
import { bold, caution, dim, type Line, print, printJson, type Span, type Style, styled, table } from "./terminal.js";

const help = `Show how stored runs and groups stand: the outcome, what is spent, and what is halted and why.

Usage: curbline status [RUN...] [--group NAME=ID] [--store DIR|URL] [--policy FILE] [--json]

Options:
  --group NAME=ID     show this group; with no run or group named, all of both are shown
  --policy FILE       the runs' policy, to show their limits beside what is spent
  --json              one object: ok, runs and groups
${STORE_HELP}

Exit code: 0 when every run shown is running or completed. 1 when one is halted, stuck, unverified or
damaged, or has an open circuit, when a group is halted or damaged, or when there is no run.
2 for a wrong command line.
`;

interface GroupStatus extends GroupName, Partial<GroupInspection> {
  /** What is wrong with one of its blobs, and the cure. */
  damaged?: string;
  /** The store has no blob of it. */
  unknown?: true;
}

const STYLES: Record<RunStatus["outcome"], Style> = {
  running: "cyan",
  completed: "green",
  stuck: "yellow",
  unverified: "yellow",
  halted: "alarm",
  damaged: "alarm",
};

const BUDGETS = {
  calls: "calls",
  turns: "turns",
  modelTokens: "model tokens",
  costUsd: "",
  elapsedMs: "",
  agents: "agents",
  tokens: "output tokens",
};

/** Those with a limit, and of the rest what a person watches. */
function spent(budgets: Partial<Inspection["budgets"]> = {}): string {
  const parts = Object.entries(BUDGETS).flatMap(([key, unit]) => {
    const { used = 0, limit } = budgets[key as keyof typeof BUDGETS] ?? {};
    if (limit === undefined && (used === 0 || ["elapsedMs", "agents", "tokens"].includes(key))) return [];
    const amount = (count: number) => {
      if (key === "costUsd")
        return `$${count.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 4 })}`;
      return key === "elapsedMs" ? `${Math.round(count / 1000)} s` : count.toLocaleString("en-US");
    };
    if (limit === undefined && unit) return plural(used, unit.slice(0, -1));
    return `${amount(used)}${limit === undefined ? "" : ` of ${amount(limit)}`} ${unit}`.trim();
  });
  return parts.join(", ");
}

const time = (ms: number | undefined) => (ms === undefined ? "" : new Date(ms).toISOString().replace(/\.\d+/, ""));
const detail = (...spans: Span[]): Line => ["    ", ...spans];
const usedOf = ({ rule, used, limit }: GroupInspection["limits"][number]) =>
  detail(dim(`${rule}: ${used} of ${limit}`));

function runLines(runs: RunStatus[]): Line[] {
  const rows = runs.map((run) => [
    bold(excerpt(run.runId, 200)),
    styled(STYLES[run.outcome], run.outcome),
    dim(time(run.changedAtMs)),
    [
      spent(run.budgets),
      run.refusals && `${run.refusals} refused`,
      run.wouldBe && `would be ${run.wouldBe}, but for shadow mode`,
    ]
      .filter(Boolean)
      .join(", "),
  ]);
  return table(rows, "").flatMap((row, index) => [
    row,
    ...(runs[index]?.causes ?? []).map(({ rule, reason }) => detail(styled("red", rule), `: ${reason}`)),
    ...(runs[index]?.limits ?? []).map(usedOf),
  ]);
}

function groupLines({ name, id, halt, budgets, breakers = [], limits = [], damaged, unknown }: GroupStatus): Line[] {
  const alarm = damaged ? "damaged" : halt && "halted";
  return [
    [
      bold(`group ${name}=${id}`),
      "  ",
      alarm ? styled("alarm", alarm) : unknown ? styled("yellow", "no record") : styled("cyan", "running"),
      `  ${spent(budgets)}`.trimEnd(),
    ],
    ...(damaged ? [detail(damaged)] : []),
    ...(halt ? [detail(styled("red", halt.by ?? "halted"), dim(` ${time(halt.atMs)}`), `: ${halt.reason}`)] : []),
    ...breakers.map((breaker) =>
      detail(styled("red", breaker.name), `: ${plural(breaker.failures, "failure")} in a row`),
    ),
    ...limits.map(usedOf),
  ];
}

async function groupStatusOf(
  place: Place,
  policy: Policy,
  { name, id }: GroupName,
  listing: () => Promise<Contents>,
): Promise<GroupStatus> {
  const group = openGroup({ name, id, store: place.store, policy });
  const blobs = async () => (await listing()).groups.get(`${name}=${id}`)?.blobs ?? [];
  try {
    const inspection = await group.inspect();
    // Its log spares a large store the listing.
    const isKnown = (await group.events({ limit: 1 })).length > 0 || (await blobs()).length > 0;
    return { name, id, ...inspection, ...(!isKnown && { unknown: true }) };
  } catch (error) {
    if (!isDamage(error)) throw error;
    const blob = (await blobs()).find((key) =>
      [`\`${key}\``, JSON.stringify(key)].some((it) => error.message.includes(it)),
    );
    const cure =
      blob && place.folder
        ? `remove the folder ${join(place.folder, await nameOf(blob))}`
        : "call `store.delete` with its id";
    return { name, id, damaged: `${error.message}. To start it afresh, ${cure}` };
  }
}

export async function run(args: string[]): Promise<number> {
  const options = { group: "strings", policy: "string", json: "boolean", ...STORE_OPTIONS } as const;
  const parsed = parseOptions(args, { command: "status", help, options });
  if (parsed === undefined) return 0;
  const { values, operands } = parsed;
  const asked = (values.group ?? []).map((text) => parseGroup(text, "status"));
  const policy = await readPolicy(values.policy);
  return withStore(values, async (place) => {
    const isAll = operands.length === 0 && asked.length === 0;
    let listed: Promise<Contents> | undefined;
    const listing = () => (listed ??= contentsOf(place.store));
    const [entries, named] = isAll
      ? [(await listing()).runs, (await listing()).groups.values()]
      : [[] as StoreEntry[], asked];
    for (const runId of operands) {
      const { value } = await runsOf(place.store, runId).next();
      if (!value) throw noSuchRun(runId, place);
      entries.push(value);
    }
    const [runs, groups]: [RunStatus[], GroupStatus[]] = [[], []];
    for (const entry of entries) runs.push(...[(await statusOf(place.store, policy, entry)) ?? []].flat());
    for (const group of named) groups.push(await groupStatusOf(place, policy, group, listing));
    const failing = runs.filter(({ ok }) => !ok).length;
    const isEmpty = runs.length === 0 && asked.length === 0;
    const ok = !isEmpty && failing === 0 && groups.every(({ halt, damaged }) => !halt && !damaged);
    // Set first, so that a reader who closes the pipe early does not turn a halt into a success.
    if (!ok) process.exitCode = 1;
    const total = dim(
      `${plural(runs.length, "run")} in ${place.name}${failing > 0 ? `, ${failing} needing a person` : ""}.`,
    );
    if (values.json) await printJson({ ok, runs, groups }, 2);
    else await print([...runLines(runs), ...groups.flatMap(groupLines), ...(isAll && !isEmpty ? ["", total] : [])]);
    for (const group of groups) if (group.unknown) caution(noRecord(group, await listing()));
    if (isEmpty) throw new Failure(`${place.name} holds no run`);
    return ok ? 0 : 1;
  });
}
