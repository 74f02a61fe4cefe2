// Where a call runs.

import type { Call } from "curbline";

export type Place = Pick<Call, "cwd" | "root" | "home">;

/** No log names its user's home, but most projects lie in it. */
export function homeAround(folder: string): string | undefined {
  return /^(\/(home|Users)\/[^/]+|\/root(?=\/|$)|[a-z]:[/\\]Users[/\\][^/\\]+)/i.exec(folder)?.[0];
}
