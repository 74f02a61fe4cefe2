// `curbline inspect`: a state blob, laid open.

import { type Inspection, inspect } from "curbline";
import { duration, plural } from "../show/describe.js";
import { nameOf, readSmallFile } from "./files.js";
import { parseOptions } from "./options.js";
import { failureOf, KEY_HELP, KEY_OPTIONS, readPolicy, withKey } from "./policy.js";
import { bold, dim, type Line, print, printJson, type Span, styled, table } from "./terminal.js";

const help = `Show a state blob: budgets, circuits, each tool's profile and recent errors.

Usage: curbline inspect FILE [--policy FILE] [--json]

Options:
  --policy FILE       the run's policy, for the limits; without it, the default
  --json              the report of \`inspect\`, as JSON
${KEY_HELP}

Exit code: 0 when the state opens, 1 when it is damaged, forged or unreadable, 2 for a wrong command line.
`;

function spend({ used, limit }: Inspection["budgets"]["tokens"]): string {
  return [used, limit].flatMap((count) => count?.toLocaleString("en-US") ?? []).join(" of ");
}

function section(title: string, rows: Span[][], header: string[] = []): Line[] {
  return rows.length === 0 ? [] : ["", bold(title), ...table(header.length > 0 ? [header.map(dim), ...rows] : rows)];
}

function linesOf(name: string, report: Inspection): Line[] {
  const circuits = report.circuits.map((circuit) => [
    styled("red", `${circuit.type} ${circuit.id}${circuit.mission ? ` in ${circuit.mission}` : ""}`),
    circuit.severity,
    circuit.trigger,
    [circuit.reason, circuit.resetRequested && "reset requested", circuit.needsHumanGate && "needs the human gate"]
      .filter(Boolean)
      .join("; "),
  ]);
  const breakers = report.breakers.map(({ name, transport, failures }) => [
    styled("red", name),
    `${plural(failures, transport ? "transport failure" : "failure")} in a row`,
  ]);
  const tools = report.tools.map((tool) => [
    tool.tool,
    ...[tool.completed, tool.failed, tool.cancelled, tool.rejected, tool.refused].map(String),
    spend(tool.tokens),
    tool.timedCalls > 0 ? duration(tool.totalDurationMs / tool.timedCalls) : "-",
  ]);
  const errors = report.recentErrors.map((error) => [`${error.count}×`, error.tool, error.reason, error.excerpt]);
  const limits = (report.limits ?? []).map(({ rule, used, limit, left, keys, freesAtMs }) => [
    rule,
    `${used} of ${limit}, ${left} left${keys ? `, for the fullest of ${plural(keys, "key")}` : ""}`,
    dim(freesAtMs === undefined ? "" : `more from ${new Date(freesAtMs).toJSON() ?? freesAtMs}`),
  ]);
  const halts = report.halts.map(({ agent, code }) => [styled("red", agent ?? "the main agent"), code]);
  return [
    [
      bold(name),
      dim(`  revision ${report.revision}, format ${report.formatVersion}, ${plural(report.stateBytes, "byte")}`),
    ],
    `${plural(report.calls, "call")} recorded, ${report.refusals} refused, ${plural(report.events, "event")} logged`,
    ...section("Budgets", [
      ["tokens", spend(report.budgets.tokens)],
      ["retries", spend(report.budgets.retries)],
    ]),
    ...section("Limits", limits),
    ...section("Open circuits", circuits.length > 0 ? circuits : [[dim("none")]]),
    ...section("Open breakers", breakers),
    ...section("Halted", halts),
    ...section("Tools", tools, ["", "completed", "failed", "cancelled", "rejected", "refused", "tokens", "mean time"]),
    ...section("Recent errors", errors),
  ];
}

export async function run(args: string[]): Promise<number> {
  const options = { policy: "string", json: "boolean", ...KEY_OPTIONS } as const;
  const parsed = parseOptions(args, { command: "inspect", help, options, operand: "a state file" });
  if (parsed === undefined) return 0;
  const { values, operands } = parsed;
  const [path] = operands;
  const policy = await withKey(await readPolicy(values.policy), values);
  const state = await readSmallFile(path);
  let report: Inspection;
  try {
    report = inspect(policy, state);
  } catch (error) {
    throw failureOf(error, path);
  }
  await (values.json ? printJson(report, 2) : print(linesOf(nameOf(path), report)));
  return 0;
}
