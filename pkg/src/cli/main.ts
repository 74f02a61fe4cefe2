// The `curbline` command. Each subcommand is loaded only when it is asked for.

import { readFileSync } from "node:fs";
import { suggestion } from "../show/suggestion.js";
import { Failure, UsageError } from "./errors.js";
import { complain, quit } from "./terminal.js";

const COMMANDS = new Map<string, () => Promise<{ run(args: string[]): Promise<number> }>>([
  ["init", () => import("./init.js")],
  ["replay", () => import("./replay.js")],
  ["tune", () => import("./tune.js")],
  ["check", () => import("./check.js")],
  ["test", () => import("./test.js")],
  ["packs", () => import("./packs.js")],
  ["audit", () => import("./audit.js")],
  ["inspect", () => import("./inspect.js")],
  ["status", () => import("./status.js")],
  ["reset", () => import("./reset.js")],
  ["halt", async () => (await import("./halt.js")).halt],
  ["resume", async () => (await import("./halt.js")).resume],
  ["prune", () => import("./prune.js")],
  ["report", () => import("./report.js")],
  ["hook", () => import("./hook.js")],
  ["mcp", () => import("./mcp.js")],
]);

const HELP = `Curbline guards an LLM agent's tool calls.

Usage: curbline COMMAND [OPTIONS]

Commands:
  init [AGENT]              guard Claude Code, Codex and Gemini CLI in this project
  replay FILE|FOLDER|-...   show what a policy would have done to recorded runs
  tune FILE|FOLDER|-...     print a policy that is fitted to recorded runs
  check POLICY              validate a policy
  test POLICY CASES...      check a policy against its cases
  packs [NAME]              list the built-in policies, or print one
  audit FILE                verify an event log and list it
  inspect FILE              show a state blob
  status [RUN...]           show how stored runs and groups stand
  reset RUN...              lift a run's halts and close its circuits
  halt NAME=ID              stop every run of a group
  resume NAME=ID            let them go on
  prune --older-than AGE    remove the runs that have long been idle
  report [EVENTS...]        show what each rule did, over many runs
  hook AGENT                guard a coding agent from its hooks
  mcp -- SERVER...          guard an MCP server, as a proxy in front of it

Options:
  -h, --help                show this, or after a command, its own help
  -V, --version             show the version

Try it on your own sessions: curbline replay ~/.claude/projects
`;

function version(): string {
  // This runs as dist/commands/main.js.
  return JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8")).version;
}

async function main([name, ...args]: string[]): Promise<number> {
  if (name === "help" && args[0] !== undefined) return main([args[0], "--help"]);
  if (name === "--help" || name === "-h" || name === "help") process.stdout.write(HELP);
  else if (name === "--version" || name === "-V" || name === "-v") process.stdout.write(`curbline ${version()}\n`);
  else if (name === undefined) process.stderr.write(HELP);
  else {
    const load = COMMANDS.get(name);
    if (load) return (await load()).run(args);
    const known = [...COMMANDS.keys(), "--help", "--version"];
    throw new UsageError(
      `unknown ${name.startsWith("-") ? "option" : "command"} \`${name}\`${suggestion(name, known)}`,
    );
  }
  return name === undefined ? 2 : 0;
}

function report(error: unknown): number {
  if (!(error instanceof Failure)) throw error;
  for (const line of error.lines) complain(line);
  if (!(error instanceof UsageError)) return 1;
  process.stderr.write(`See \`curbline ${error.command}${error.command && " "}--help\`.\n`);
  return 2;
}

// The proxy has a server to end when its client is gone.
if (process.argv[2] !== "mcp") process.stdout.on("error", quit);

main(process.argv.slice(2))
  .catch(report)
  .then((code) => {
    process.exitCode = code;
  });
