// Groups on a command line: `tenant=acme`.

import { UsageError } from "./errors.js";

export const GROUP_OPTIONS = { group: "strings" } as const;

export const GROUP_HELP = "  --group NAME=ID     a group that the run is in, such as team=web; it may be repeated";

export interface GroupName {
  name: string;
  id: string;
}

export function parseGroup(text: string, command: string): GroupName {
  const [, name, id] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (name && id) return { name, id };
  throw new UsageError(`\`${text}\` is no group; write NAME=ID, such as tenant=acme`, command);
}

/** What to tell a user whose policy names a group that the hook is not in. */
export function missingGroup(needed: readonly string[], isGiven: (name: string) => boolean): string | undefined {
  const name = needed.find((each) => !isGiven(each));
  return name && `the policy names the group \`${name}\`: add \`--group ${name}=ID\` to each of the hook's commands`;
}

/** As `openGuard` takes them. */
export function groupsOf({ group = [] }: { group?: string[] }, command: string): Record<string, string> {
  const groups = new Map(group.map((text) => parseGroup(text, command)).map(({ name, id }) => [name, id]));
  if (groups.size < group.length) throw new UsageError("a run is in one group of each name", command);
  return Object.fromEntries(groups);
}
