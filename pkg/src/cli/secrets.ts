// Secrets that a command takes from its environment: a command line shows in the process list.

import { CurblineError, loadPolicy, type Policy } from "curbline";

export const SECRET_OPTIONS = { "secret-env": "strings" } as const;

export const SECRET_HELP = "  --secret-env NAME   mask the value of this environment variable; may be repeated";

/**
 * The policy, masking the values of the variables named. One that holds no secret is reported and
 * left out: settings are shared by people who do not all have every key.
 */
export function withSecretEnv(policy: Policy, options: { "secret-env"?: readonly string[] }): Policy {
  const values: string[] = [];
  for (const name of options["secret-env"] ?? []) {
    const complain = (cause: string) => process.stderr.write(`curbline: --secret-env ${cause}\n`);
    const value = process.env[name];
    if (!value) {
      // `--secret-env $TOKEN` passes the secret itself, which must not be shown.
      const shown = /^[A-Z_][A-Z\d_]*$/.test(name) && !Object.values(process.env).includes(name);
      complain(shown ? `${name}: the variable is not set, or empty` : "takes a variable's name, and none has this one");
      continue;
    }
    try {
      // Tried on the default policy, which costs nothing to compile.
      loadPolicy().withSecrets([value]);
      values.push(value);
    } catch (error) {
      if (!(error instanceof CurblineError) || error.code !== "invalid_value") throw error;
      complain(`${name}: ${error.problems[0]?.message}`);
    }
  }
  return values.length > 0 ? policy.withSecrets(values) : policy;
}
