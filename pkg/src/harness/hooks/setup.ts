// How a hook is written into a coding agent's settings. The three agents give their hooks one shape:
// a list of groups for each event.

import type { Fields } from "../logs/json.js";

export interface Setup {
  /** The agent's own command. */
  program: string;
  /** The folder of its settings, in a project or in the user's home. */
  folder: string;
  file: string;
  /** The user's folder, when the environment moves it. */
  userFolder(env: NodeJS.ProcessEnv): string | undefined;
  allowsComments: boolean;
  /** Each event, with the first version that accepts it where an earlier one is harmed by it. */
  events: Record<string, string | undefined>;
  /** The event before a call. */
  before: string;
  /** The variable that tells a hook the project's folder. */
  rootVariable?: string;
  /** The word by which a project's hook runs Node. */
  node: string;
  /** A shell word for a path in the project. `inRepository` is the project's own path in its git repository. */
  inProject(path: string, inRepository: string | undefined): string;
  hook(event: string, command: string): object;
  /** The setting with which the agent runs no hook, if these have it. */
  switchedOff?(settings: Fields): string | undefined;
  /** What the user must still do. */
  next?: string;
}

export function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A path that starts with a shell's expansion. */
export function expanded(start: string, path: string): string {
  return `"${start}/${path.replace(/["$`\\]/g, "\\$&")}"`;
}

const numbers = (version: string) => version.split(".").map(Number);

/** The events that a version accepts. An unknown version is taken for the newest. */
export function eventsOf({ events }: Setup, version: string | undefined): string[] {
  const accepts = (since: string | undefined) => {
    if (version === undefined || since === undefined) return true;
    const gaps = numbers(version).map((number, at) => number - (numbers(since)[at] ?? 0));
    return (gaps.find((gap) => gap !== 0) ?? 0) >= 0;
  };
  return Object.keys(events).filter((event) => accepts(events[event]));
}
