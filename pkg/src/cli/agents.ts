// What `hook` and `init` both need to know of the coding agents on this machine.

import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { AGENTS, type CodingAgent } from "../harness/agents.js";
import { quoted } from "../harness/hooks/setup.js";
import { suggestion } from "../show/suggestion.js";
import { UsageError } from "./errors.js";

export function agentNamed(name: string, command: string): CodingAgent {
  const agent = AGENTS.find((each) => each.name === name);
  if (agent) return agent;
  const names = AGENTS.map((each) => each.name);
  const hint = suggestion(name, names) || `; it is one of ${names.join(", ")}`;
  throw new UsageError(`unknown runtime \`${name}\`${hint}`, command);
}

/** The nearest folder, from `start` up, that holds `path`. */
export function folderWith(path: string, start: string): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (existsSync(join(folder, path))) return folder;
    if (dirname(folder) === folder) return undefined;
  }
}

/** Undefined when the agent's command is not on the path. */
export async function installedVersion({ setup }: CodingAgent): Promise<string | undefined> {
  // Loaded late: it would add milliseconds to the start of every hook process.
  const { spawnSync } = await import("node:child_process");
  // Through a shell, since npm installs a command on Windows as a script.
  const { stdout } = spawnSync(`${setup.program} --version`, { shell: true, encoding: "utf8", timeout: 30_000 });
  return /\d+\.\d+\.\d+/.exec(stdout ?? "")?.[0];
}

/** A hook's command for this machine alone: it needs no `PATH`, and runs in any folder. */
export function absoluteCommand({ name }: CodingAgent, flags: string[]): string {
  return [process.execPath, resolve(process.argv[1] ?? ""), "hook", name, ...flags].map(quoted).join(" ");
}
