// `curbline test`: a policy against the cases that a team keeps for it.

import { inspect, loadPolicy, type Policy, packs } from "curbline";
import { recordsOf } from "../harness/logs/records.js";
import { caseOf, type Miss, runCase } from "../show/cases.js";
import { describe, excerpt, plural } from "../show/describe.js";
import { UsageError } from "./errors.js";
import { bytesOf, place, unpack } from "./files.js";
import { parseOptions } from "./options.js";
import { readPolicy } from "./policy.js";
import { bold, columns, complain, dim, EFFECT_STYLES, type Line, print, styled, table, wrap } from "./terminal.js";

const help = `Check a policy against cases, and list the rules that no case fired.

Usage: curbline test POLICY CASES...

A file of cases has one a line. Each starts a new run, and any step may have \`expect\`:

  {"name": "no secrets", "steps": [{"call": {"tool": "bash", "args": {"command": "cat .env"}},
                                    "expect": {"effect": "refuse", "rule": "no-env"}}]}

Exit code: 0 when every case passes, 1 when one fails or an input is bad, 2 for a wrong command line.
`;

/** The values of a file with their lines, where a list stands for its items. */
async function* valuesOf(path: string) {
  for await (const found of recordsOf(bytesOf(path), unpack)) {
    if ("fault" in found || !Array.isArray(found.value)) yield found;
    else yield* found.value.map((value: unknown, at) => ({ value, line: found.itemLines?.[at] ?? found.line }));
  }
}

function missLines(where: string, name: string, { judged, verdict, problem }: Miss): Line[] {
  const { title, detail } = describe(judged.step);
  const gates = (verdict?.trace ?? []).map(({ gate, effect, reason, wouldBe }) => [
    gate,
    styled(EFFECT_STYLES[effect], wouldBe ? `${effect} (${wouldBe} in shadow)` : effect),
    dim(excerpt(reason, 240)),
  ]);
  return [
    [styled("red", "✗ "), bold(excerpt(name, 200)), dim(`  ${where}`)],
    `  step ${judged.index + 1}: ${excerpt(title, 40)} ${excerpt(detail, 160)}`,
    `  ${excerpt(problem, 400)}`,
    ...table(gates, "    "),
    "",
  ];
}

const rulesOf = (policy: Policy) => inspect(policy, undefined).rules ?? [];

/** A pack's rules carry examples of their own, so they are only counted. */
function unfiredLines(policy: Policy, fired: ReadonlySet<string>): Line[] {
  const all = rulesOf(policy);
  let unfired = all.filter((id) => !fired.has(id));
  const counted = packs().flatMap(({ name }) => {
    const own = rulesOf(loadPolicy({ extends: name }));
    // A pack of which the policy has only an id or two shares no more than the names.
    const isExtended = own.filter((id) => all.includes(id)).length > own.length / 2;
    const count = isExtended ? unfired.filter((id) => own.includes(id)).length : 0;
    if (isExtended) unfired = unfired.filter((id) => !own.includes(id));
    return count > 0 ? [`${plural(count, "rule")} of ${name}`] : [];
  });
  const names = [...unfired, ...counted].join(", ");
  return names === "" ? [] : wrap(`No case fired: ${names}`, columns()).map((line) => styled("yellow", line));
}

export async function run(args: string[]): Promise<number> {
  const parsed = parseOptions(args, { command: "test", help, options: {}, operand: "a policy file", many: true });
  if (parsed === undefined) return 0;
  const [policyPath, ...paths] = parsed.operands;
  if (paths.length === 0) throw new UsageError("`test` needs a file of cases after the policy", "test");
  const policy = await readPolicy(policyPath);
  const fired = new Set<string>();
  const count = { passed: 0, failed: 0, unreadable: 0 };
  const reject = (where: string, fault: string) => {
    complain(`${where}: ${fault}`);
    count.unreadable++;
  };
  for (const path of paths) {
    let isEmpty = true;
    for await (const found of valuesOf(path)) {
      isEmpty = false;
      const given = "fault" in found ? found.fault : caseOf(found.value);
      if (typeof given === "string") {
        reject(place(path, found.line), given);
        continue;
      }
      const result = runCase(policy, given);
      for (const id of result.fired) fired.add(id);
      count[result.miss ? "failed" : "passed"]++;
      if (result.miss) await print(missLines(place(path, found.line), given.name, result.miss));
    }
    if (isEmpty) reject(place(path), "the file has no cases");
  }
  const { passed, failed, unreadable } = count;
  const isGood = failed + unreadable === 0;
  const rest = [failed > 0 && `, ${failed} failed`, unreadable > 0 && `, ${unreadable} could not be read`];
  const summary = `${plural(passed, "case")} passed${rest.filter(Boolean).join("")}`;
  await print([...unfiredLines(policy, fired), [isGood ? styled("green", "✓ ") : styled("red", "✗ "), summary]]);
  return isGood ? 0 : 1;
}
