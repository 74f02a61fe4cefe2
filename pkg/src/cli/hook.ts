// `curbline hook claude-code`: answers one hook event, from standard input to standard output.
// Claude Code lets an action through when its hook merely fails, so every failure here is turned
// into an answer that blocks.

import { appendFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import type { HookInput } from "@anthropic-ai/claude-agent-sdk";
import { openGuard } from "curbline";
import { answer, blocked, EVENTS } from "../harness/claude-code/events.js";
import type { Notebook } from "../harness/claude-code/notes.js";
import { fileStore } from "../stores/file.js";
import { causeOf, suggestion, UsageError } from "./errors.js";
import { parseOptions } from "./options.js";
import { readPolicy } from "./policy.js";

const help = `Guards Claude Code, as the command of its hooks.

Usage: curbline hook claude-code [OPTIONS]

Options:
  --policy FILE      the policy, as JSON (default: the default policy)
  --state-dir DIR    where sessions are kept (default: $XDG_STATE_HOME/curbline or ~/.local/state/curbline)
  --print-settings   print the hooks for .claude/settings.json, with these options

It reads one event from standard input. A pass grants no permission, and an error blocks.
`;

const options = { policy: "string", "state-dir": "string", "print-settings": "boolean" } as const;

export async function run(args: string[]): Promise<number> {
  let parsed: ReturnType<typeof parse>;
  try {
    parsed = parse(args);
  } catch (error) {
    // A usage error exits with 2, which would make Claude Code refuse every Stop.
    const input =
      process.stdin.isTTY || args.includes("--print-settings") ? undefined : await readEvent().catch(() => {});
    if (input?.hook_event_name === "Stop") return print(blocked(input, error));
    throw error;
  }
  if (!parsed) return 0;
  const { policy, "state-dir": dir, "print-settings": printSettings } = parsed;
  if (printSettings) {
    await readPolicy(policy);
    return print(settings({ policy, "state-dir": dir }), 2);
  }
  if (process.stdin.isTTY) throw new UsageError("Claude Code runs this; to set it up, add `--print-settings`", "hook");
  const input = await readEvent();
  try {
    const root = dir ?? join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "curbline");
    const guard = await openGuard({
      policy: await readPolicy(policy),
      store: fileStore(root),
      runId: input.session_id,
    });
    return print(await answer(guard, notebook(root, input.session_id), input));
  } catch (error) {
    return print(blocked(input, error));
  }
}

function parse(args: string[]) {
  const parsed = parseOptions(args, {
    command: "hook",
    help,
    options,
    operand: "a runtime: `claude-code`",
    many: true,
  });
  if (parsed?.values.policy === "-") {
    throw new UsageError("the policy cannot come from standard input, which holds the event", "hook");
  }
  const runtime = parsed?.operands.join(" ") ?? "claude-code";
  if (runtime === "claude-code") return parsed?.values;
  throw new UsageError(`unknown runtime \`${runtime}\`${suggestion(runtime, ["claude-code"])}`, "hook");
}

/** Without an event there is no form to answer in. A usage error's exit code, 2, blocks any event. */
async function readEvent(): Promise<HookInput> {
  try {
    const input = JSON.parse(await text(process.stdin));
    if (typeof input?.hook_event_name !== "string") throw new Error("it has no `hook_event_name`");
    return input;
  } catch (error) {
    throw new UsageError(`standard input is not a hook event: ${causeOf(error)}`, "hook");
  }
}

/** One small file for each agent, in a folder whose name no run can have. */
function notebook(root: string, session: string): Notebook {
  const folder = join(root, ".turns");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Ids come from outside. Two that collide here share a turn counter, and nothing else.
  const safe = (id: string) => id.replace(/[^\w-]/g, "_").slice(-100);
  const path = (agent: string) => join(folder, `${safe(session)}.${safe(agent)}.txt`);
  return {
    read(agent) {
      try {
        return readFileSync(path(agent), "utf8").split("\n");
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
        throw error;
      }
    },
    append: (agent, line) => appendFileSync(path(agent), `${line}\n`, { mode: 0o600 }),
    reset(agent, line) {
      const draft = `${path(agent)}.${process.pid}`;
      writeFileSync(draft, `${line}\n`, { mode: 0o600 });
      renameSync(draft, path(agent));
    },
  };
}

/** Paths are absolute, since a hook runs wherever the model has changed directory to, and `npx` is slow. */
function settings(paths: Record<string, string | undefined>) {
  const flags = Object.entries(paths).flatMap(([name, path]) => (path ? [`--${name}`, resolve(path)] : []));
  const words = ["node", resolve(process.argv[1] ?? ""), "hook", "claude-code", ...flags];
  const command = words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`));
  const hooks = [{ type: "command", command: command.join(" "), onFailure: "block" }];
  return { hooks: Object.fromEntries(EVENTS.map((event) => [event, [{ hooks }]])) };
}

function print(output: object, indent?: number): number {
  if (Object.keys(output).length > 0) process.stdout.write(`${JSON.stringify(output, null, indent)}\n`);
  return 0;
}
