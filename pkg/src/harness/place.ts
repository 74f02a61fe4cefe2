// Where a call runs. The engine resolves `..` and the rest, so paths are only put together here.

import type { Call } from "curbline";

export type Place = Pick<Call, "cwd" | "root" | "home">;

/** A folder that a call names, which may be relative to the agent's own. */
export function within(cwd: string | undefined, folder: string | undefined): string | undefined {
  if (folder === undefined) return cwd;
  if (/^([/\\]|[a-z]:)/i.test(folder)) return folder;
  return cwd === undefined ? undefined : `${cwd}/${folder}`;
}

/** No log names its user's home, but most projects lie in it. */
export function homeAround(folder: string): string | undefined {
  return /^(\/(home|Users)\/[^/]+|\/root(?=\/|$)|[a-z]:[/\\]Users[/\\][^/\\]+)/i.exec(folder)?.[0];
}
