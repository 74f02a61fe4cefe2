// `curbline hook`: answers one hook event of a coding agent, from standard input to standard output.
// A process starts for each event, so this reads and writes without streams, and loads little.

import { appendFileSync, fstatSync, mkdirSync, readSync, writeSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve, sep } from "node:path";
import { openGuard } from "curbline";
import type { CodingAgent } from "../harness/agents.js";
import { answer } from "../harness/hooks/answer.js";
import type { Notebook } from "../harness/hooks/notes.js";
import { end } from "../harness/hooks/protocol.js";
import { eventsOf } from "../harness/hooks/setup.js";
import { tailOf } from "../harness/hooks/transcript.js";
import type { Fields } from "../harness/logs/json.js";
import { sayBroken } from "../kit/referee.js";
import { fileStore } from "../stores/file.js";
import { absoluteCommand, agentNamed, folderWith, installedVersion } from "./agents.js";
import { causeOf, UsageError } from "./errors.js";
import { GROUP_HELP, GROUP_OPTIONS, groupsOf, missingGroup } from "./groups.js";
import { parseOptions } from "./options.js";
import { readPolicy } from "./policy.js";
import { SECRET_HELP, SECRET_OPTIONS, withSecretEnv } from "./secrets.js";
import { defaultStateDir, isUrl, STATE_DIR_DEFAULT, withHome } from "./state-dir.js";

const help = `Guards a coding agent, as the command of its hooks. \`curbline init\` sets that up.

Usage: curbline hook claude-code|codex|gemini-cli [OPTIONS]

Options:
  --policy FILE       the policy, as JSON (default: the default policy)
  --state-dir DIR     where sessions are kept (default: ${STATE_DIR_DEFAULT})
${GROUP_HELP}
${SECRET_HELP}
  --print-settings    print the hooks for the agent's settings, with these options

It reads one event from standard input. A pass grants no permission, and an error blocks.
`;

const options = {
  policy: "string",
  "state-dir": "string",
  ...GROUP_OPTIONS,
  ...SECRET_OPTIONS,
  "print-settings": "boolean",
} as const;
type Values = NonNullable<ReturnType<typeof parse>>["values"];

/** Room for the notes of a few hundred calls. */
const NOTE_BYTES = 128 << 10;
const [STDIN, STDOUT] = [0, 1];

export async function run(args: string[]): Promise<number> {
  let parsed: ReturnType<typeof parse>;
  try {
    parsed = parse(args);
  } catch (error) {
    // A usage error exits with 2, which would refuse every claim of "done".
    if (!args.includes("--print-settings") && isStopEvent()) return print(end(sayBroken(error)));
    throw error;
  }
  if (!parsed) return 0;
  const { agent, values, groups } = parsed;
  if (values["print-settings"]) return print(await settings(agent, values), 2);
  if (isTerminal())
    throw new UsageError(`${agent.protocol.title} runs this; to set it up, run \`curbline init\``, "hook");
  const root = projectRoot(agent, values.policy);
  // A hook may run wherever the model has changed directory to, and must find the same run there.
  const dir = withHome(values["state-dir"] ?? resolve(root, defaultStateDir()));
  const host = {
    async guard(runId: string) {
      const policy = withSecretEnv(await readPolicy(values.policy), values);
      const missing = missingGroup(policy.groups, (name) => Object.hasOwn(groups, name));
      if (missing) throw new Error(missing);
      return openGuard({ policy, store: fileStore(dir), runId, groups });
    },
    notebook: (session: string) => notebook(dir, session),
    options: { root, home: homedir() },
  };
  return print(await answer(agent.protocol, host, readEvent()));
}

function parse(args: string[]) {
  const operand = "a coding agent: `claude-code`, `codex` or `gemini-cli`";
  const parsed = parseOptions(args, { command: "hook", help, options, operand, many: true });
  if (parsed?.values.policy === "-") {
    throw new UsageError("the policy cannot come from standard input, which holds the event", "hook");
  }
  const dir = parsed?.values["state-dir"];
  if (dir !== undefined && isUrl(dir))
    throw new UsageError("`--state-dir` takes a folder; a hook cannot use a URL", "hook");
  if (dir === undefined && parsed?.values.group && isUrl(process.env.CURBLINE_STORE ?? "")) {
    const why = "a hook cannot use the URL in CURBLINE_STORE, so a halt of its `--group` there would miss it";
    throw new UsageError(`${why}; name a folder in that variable, or with \`--state-dir\``, "hook");
  }
  return (
    parsed && {
      agent: agentNamed(parsed.operands.join(" "), "hook"),
      values: parsed.values,
      groups: groupsOf(parsed.values, "hook"),
    }
  );
}

/** Codex does not say. Its project is the folder in the repository that `init` was run in, or else the whole. */
function projectRoot({ setup }: CodingAgent, policy = "."): string {
  const named = setup.rootVariable && process.env[setup.rootVariable];
  if (named) return named;
  const repository = folderWith(".git", process.cwd());
  if (repository === undefined) return process.cwd();
  // The policy tells apart two projects of which one lies in the other.
  const found = [resolve(policy), process.cwd()].map((start) => folderWith(join(setup.folder, setup.file), start));
  return found.find((folder) => folder && join(folder, sep).startsWith(join(repository, sep))) ?? repository;
}

const isTerminal = () => fstatSync(STDIN).isCharacterDevice();

/** The agent may have left a pipe in the mode in which it does not wait. */
function patiently(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "EOF") return 0;
      if (code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/** Without an event there is no form to answer in. A usage error's exit code, 2, blocks any event. */
function readEvent(): Fields {
  try {
    const chunks: Buffer[] = [];
    for (;;) {
      const chunk = Buffer.allocUnsafe(64 << 10);
      const length = patiently(() => readSync(STDIN, chunk));
      if (length === 0) break;
      chunks.push(chunk.subarray(0, length));
    }
    const input = JSON.parse(
      Buffer.concat(chunks)
        .toString()
        .replace(/^\ufeff/, ""),
    );
    if (typeof input?.hook_event_name !== "string") throw new Error("it has no `hook_event_name`");
    return input;
  } catch (error) {
    throw new UsageError(`standard input is not a hook event: ${causeOf(error)}`, "hook");
  }
}

function isStopEvent(): boolean {
  try {
    return !isTerminal() && ["Stop", "SubagentStop", "AfterAgent"].includes(String(readEvent().hook_event_name));
  } catch {
    return false;
  }
}

/** One file for each agent, in a folder whose name no run can have. */
function notebook(root: string, session: string): Notebook {
  const folder = join(root, ".turns");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Ids come from outside. Two that collide here share their notes, and nothing else.
  const safe = (id: string) => id.replace(/[^\w-]/g, "_").slice(-100);
  const path = (agent: string) => join(folder, `${safe(session)}.${safe(agent)}.txt`);
  return {
    read: (agent) => tailOf(path(agent), 0, NOTE_BYTES).bytes.toString().split("\n"),
    append: (agent, line) => appendFileSync(path(agent), `${line}\n`, { mode: 0o600 }),
  };
}

async function settings(agent: CodingAgent, { "print-settings": _, ...values }: Values): Promise<object> {
  await readPolicy(values.policy);
  const isPath = (name: string) => name === "policy" || name === "state-dir";
  const flags = Object.entries(values).flatMap(([name, given]) =>
    [given].flat().flatMap((value) => [`--${name}`, isPath(name) ? resolve(withHome(value)) : value]),
  );
  const command = absoluteCommand(agent, flags);
  const events = eventsOf(agent.setup, await installedVersion(agent));
  return { hooks: Object.fromEntries(events.map((event) => [event, [{ hooks: [agent.setup.hook(event, command)] }]])) };
}

function print(output: object, indent?: number): number {
  const bytes = Buffer.from(Object.keys(output).length > 0 ? `${JSON.stringify(output, null, indent)}\n` : "");
  for (let done = 0; done < bytes.length; ) done += patiently(() => writeSync(STDOUT, bytes, done));
  return 0;
}
