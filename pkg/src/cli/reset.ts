// `curbline reset`: a person lets a stopped run go on.

import { type Command, loadPolicy, openGuard, type Policy } from "curbline";
import { parseOptions } from "./options.js";
import { KEY_HELP, KEY_OPTIONS, withKey } from "./policy.js";
import { type RunStatus, statusOf } from "./standing.js";
import { noSuchRun, type Place, personOf, STORE_HELP, STORE_OPTIONS, withStore } from "./store.js";
import { complain, print, styled } from "./terminal.js";

const help = `Lift a run's halts, and close its circuits and breakers. Budgets and limits are not refilled.

Usage: curbline reset RUN... [--by NAME] [--reason TEXT] [--store DIR|URL]

Options:
  --by NAME           who allows it, for the run's log (default: your user name)
  --reason TEXT       why, for the log
${STORE_HELP}
${KEY_HELP}

Exit code: 0 when the run then stands well, 1 when it does not or is not found, 2 for a wrong command line.
`;

const isOfGroup = ({ rule }: { rule: string }) => /^(budget\.)?groups\./.test(rule);

/** Whether the run then stands well. */
async function reset(
  { store }: Place,
  policy: Policy,
  { runId, causes }: RunStatus,
  command: Command & { type: "reset" },
) {
  const guard = await openGuard({ policy, store, runId });
  const before = await guard.inspect();
  const ofGroups = causes.filter(isOfGroup);
  // A reset makes the run forget that its group has stopped it, and `status` would then call it well.
  const isInVain = ofGroups.length > 0 && before.halts.every(isOfGroup) && before.circuits.length === 0;
  if (!isInVain) await guard.control(command);
  const { halts: left } = await guard.inspect();
  const stays = [...new Set([...left, ...ofGroups].map(({ rule }) => rule))];
  const lifted = [
    ...before.halts
      .filter((halt) => !stays.includes(halt.rule) && !isOfGroup(halt))
      .map(({ rule }) => `lifted the halt by ${rule}`),
    ...before.circuits.map(({ type, id }) => `closed the ${type} circuit ${id}`),
    ...before.breakers.map(({ name }) => `closed the breaker of ${name}`),
  ];
  const warnings = stays.map((rule) => {
    const cure = rule.startsWith("groups.") ? "`curbline resume` lifts that" : "raise that budget in the policy";
    return `It was stopped by ${rule}, which a reset does not lift: ${cure}.`;
  });
  const outcome = (await statusOf(store, policy, { runId }))?.outcome;
  if (outcome === "unverified" || outcome === "stuck") {
    warnings.push(
      `It ended ${outcome}, which a reset does not clear: its next call or task does, and \`curbline prune\` removes it.`,
    );
  }
  const done = `${lifted.join("; ") || "nothing to lift"}. Logged as reset by ${command.approvedBy}`;
  await print([
    [styled("bold", runId), `: ${isInVain ? "not reset" : done}.`],
    ...warnings.map((warning) => styled("yellow", `  ${warning}`)),
  ]);
  return warnings.length === 0;
}

export async function run(args: string[]): Promise<number> {
  const options = { by: "string", reason: "string", ...STORE_OPTIONS, ...KEY_OPTIONS } as const;
  const operand = "a run; `curbline status` lists them";
  const parsed = parseOptions(args, { command: "reset", help, options, operand, many: true });
  if (parsed === undefined) return 0;
  const { values, operands } = parsed;
  const [approvedBy, policy] = [personOf(values, "reset"), await withKey(loadPolicy(), values)];
  const command = { type: "reset", approvedBy, ...(values.reason && { reason: values.reason }) } as const;
  return withStore(values, async (place) => {
    let code = 0;
    for (const runId of operands) {
      const status = await statusOf(place.store, policy, { runId });
      if (!status) throw noSuchRun(runId, place);
      if (status.outcome === "damaged") complain(`\`${runId}\` cannot be reset: ${status.causes[0]?.reason}`);
      if (status.outcome === "damaged" || !(await reset(place, policy, status, command))) code = 1;
    }
    return code;
  });
}
