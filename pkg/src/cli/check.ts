// `curbline check`: every mistake in a policy, each with its line.

import { Failure } from "./errors.js";
import { nameOf } from "./files.js";
import { parseOptions } from "./options.js";
import { readPolicy } from "./policy.js";
import { complain, print, styled } from "./terminal.js";

const help = `Validate policies. A policy is JSON, and may hold comments and trailing commas.

Usage: curbline check POLICY...

Exit code: 0 when all are valid, 1 when one is not, 2 for a wrong command line.
`;

export async function run(args: string[]): Promise<number> {
  const parsed = parseOptions(args, { command: "check", help, options: {}, operand: "a policy file", many: true });
  let code = 0;
  for (const path of parsed?.operands ?? []) {
    try {
      await readPolicy(path);
      await print([[styled("green", "✓"), ` ${nameOf(path)} is a valid policy`]]);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      for (const line of error.lines) complain(line);
      code = 1;
    }
  }
  return code;
}
