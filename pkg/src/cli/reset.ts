// `curbline reset`: a person lets a stopped run go on.

import { loadPolicy, openGuard } from "curbline";
import { parseOptions } from "./options.js";
import { KEY_HELP, KEY_OPTIONS, withKey } from "./policy.js";
import { noSuchRun, personOf, STORE_HELP, STORE_OPTIONS, withStore } from "./store.js";
import { type Line, print, styled } from "./terminal.js";

const help = `Lift a run's halts, and close its circuits and breakers. Budgets and limits are not refilled.

Usage: curbline reset RUN... [--by NAME] [--reason TEXT] [--store DIR|URL]

Options:
  --by NAME           who allows it, for the run's log (default: your user name)
  --reason TEXT       why, for the log
${STORE_HELP}
${KEY_HELP}

Exit code: 0 when the run can go on, 1 when it cannot or is not found, 2 for a wrong command line.
`;

export async function run(args: string[]): Promise<number> {
  const options = { by: "string", reason: "string", ...STORE_OPTIONS, ...KEY_OPTIONS } as const;
  const operand = "a run; `curbline status` lists them";
  const parsed = parseOptions(args, { command: "reset", help, options, operand, many: true });
  if (parsed === undefined) return 0;
  const { values, operands } = parsed;
  const [approvedBy, policy] = [personOf(values, "reset"), await withKey(loadPolicy(), values)];
  return withStore(values, async (place) => {
    let code = 0;
    for (const runId of operands) {
      const guard = await openGuard({ policy, store: place.store, runId });
      if (!guard.state) throw noSuchRun(runId, place);
      const before = await guard.inspect();
      await guard.control({ type: "reset", approvedBy, ...(values.reason && { reason: values.reason }) });
      const { halts: left } = await guard.inspect();
      const ofGroups = before.halts.filter(({ rule }) => /^(budget\.)?groups\./.test(rule));
      const stays = [...left, ...ofGroups].map(({ rule }) => rule);
      const lifted = [
        ...before.halts.filter(({ rule }) => !stays.includes(rule)).map(({ rule }) => `lifted the halt by ${rule}`),
        ...before.circuits.map(({ type, id }) => `closed the ${type} circuit ${id}`),
        ...before.breakers.map(({ name }) => `closed the breaker of ${name}`),
      ];
      const lines: Line[] = [
        [styled("bold", runId), `: ${lifted.join("; ") || "nothing to lift"}. Logged as reset by ${approvedBy}.`],
      ];
      for (const rule of stays) {
        const cure = rule.startsWith("groups.") ? "`curbline resume` lifts that" : "raise that budget in the policy";
        lines.push(styled("yellow", `  It was stopped by ${rule}, which a reset does not lift: ${cure}.`));
        code = 1;
      }
      await print(lines);
    }
    return code;
  });
}
