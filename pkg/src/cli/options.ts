// A subcommand's options. Node splits the line; the messages are ours, since its own suggest nothing.

import { parseArgs } from "node:util";
import { suggestion } from "../show/suggestion.js";
import { UsageError } from "./errors.js";

/** An option of the kind `strings` may be repeated. */
type Kinds = Record<string, "string" | "strings" | "boolean">;
type Values<K extends Kinds> = { [Name in keyof K]?: { string: string; strings: string[]; boolean: boolean }[K[Name]] };

export interface Usage<K extends Kinds> {
  command: string;
  help: string;
  options: K;
  /** What the other arguments are, as in "a policy file". */
  operand: string;
  many?: boolean;
}

type Parsed<K extends Kinds, Operands> = { values: Values<K>; operands: Operands } | undefined;

/** Undefined when the help was asked for, and has been printed. */
export function parseOptions<const K extends Kinds>(args: string[], usage: Usage<K>): Parsed<K, [string, ...string[]]>;
/** For a command that takes any number of operands, none included. */
export function parseOptions<const K extends Kinds>(
  args: string[],
  usage: Omit<Usage<K>, "operand" | "many">,
): Parsed<K, string[]>;
export function parseOptions<const K extends Kinds>(
  args: string[],
  { command, help, options, operand, many = operand === undefined }: Omit<Usage<K>, "operand"> & { operand?: string },
): Parsed<K, string[]> {
  const types = Object.fromEntries(
    Object.entries(options).map(([name, kind]) => [
      name,
      kind === "strings" ? { type: "string" as const, multiple: true } : { type: kind },
    ]),
  );
  const { values, positionals, tokens } = parseArgs({ args, options: types, strict: false, tokens: true });
  if (values.help || values.h) {
    process.stdout.write(help);
    return undefined;
  }
  const wrong = (message: string) => new UsageError(message, command);
  const seen = new Set<string>();
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const { name, rawName, value } = token;
    if (!Object.hasOwn(options, name)) {
      const typed = args[token.index]?.split("=", 1).join() ?? rawName;
      const known = [...Object.keys(options), "help"].map((each) => `--${each}`);
      throw wrong(`unknown option \`${typed}\`${suggestion(typed, known)}`);
    }
    if (options[name] === "boolean") {
      if (value !== undefined) throw wrong(`\`${rawName}\` takes no value`);
      continue;
    }
    if (!value || (!token.inlineValue && value.startsWith("--"))) throw wrong(`\`${rawName}\` needs a value`);
    if (seen.has(name) && options[name] !== "strings") throw wrong(`\`${rawName}\` is given twice`);
    seen.add(name);
  }
  if (positionals.length === 0 && operand !== undefined) throw wrong(`\`${command}\` needs ${operand}`);
  if (positionals.length > 1 && !many)
    throw wrong(`\`${command}\` takes ${operand}, and only one, but got ${positionals.length}`);
  if ([...positionals, ...Object.values(values)].filter((each) => each === "-").length > 1) {
    throw wrong("standard input (`-`) can be read only once");
  }
  return { values: values as Values<K>, operands: positionals };
}
