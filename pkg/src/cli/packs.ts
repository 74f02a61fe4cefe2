// `curbline packs`: the built-in policies, to read or to copy.

import { inspect, loadPolicy, packs } from "curbline";
import { plural } from "../show/describe.js";
import { suggestion } from "../show/suggestion.js";
import { UsageError } from "./errors.js";
import { parseOptions } from "./options.js";
import { dim, print, table } from "./terminal.js";

const help = `List the packs that \`extends\` can name, or print one. A pack is a plain policy.

Usage: curbline packs [NAME]

  curbline packs coding > coding.json    a copy to edit
`;

export async function run(args: string[]): Promise<number> {
  if (args.length === 0) {
    const size = (name: string) => inspect(loadPolicy({ extends: name }), undefined).rules?.length;
    const about = (rules?: number) => dim(rules ? plural(rules, "rule") : "the traits of that agent's tools");
    const rows = packs().map(({ name }) => [name, about(size(name))]);
    await print(table(rows, ""));
    return 0;
  }
  const [given] = parseOptions(args, { command: "packs", help, options: {}, operand: "a name" })?.operands ?? [];
  if (given === undefined) return 0;
  const short = (name: string) => name.replace(/^curbline:/, "");
  const pack = packs().find(({ name }) => short(name) === short(given));
  const names = packs().map(({ name }) => short(name));
  if (!pack) throw new UsageError(`unknown pack \`${given}\`${suggestion(short(given), names)}`, "packs");
  await print(pack.text.trimEnd().split(/\r?\n/));
  return 0;
}
