// `curbline init`: a starter policy, and the hook in each coding agent's settings. Every file is
// worked out before any is written, so a mistake in one leaves all as they were.

import fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve, sep } from "node:path";
import { AGENTS, type CodingAgent } from "../harness/agents.js";
import { eventsOf } from "../harness/hooks/setup.js";
import { absoluteCommand, agentNamed, folderWith, installedVersion } from "./agents.js";
import { causeOf, Failure } from "./errors.js";
import { missingGroup } from "./groups.js";
import { parseOptions } from "./options.js";
import { readPolicy } from "./policy.js";
import { SettingsFile } from "./settings-file.js";
import { caution, dim, type Line, print, styled, table } from "./terminal.js";

const help = `Guards the coding agents of the project in this folder: writes a starter policy, curbline.json, and
merges the hook into each agent's settings. Commit both. Running it again changes nothing.

Usage: curbline init [claude-code|codex|gemini-cli]... [OPTIONS]

Options:
  --dry-run   show what would be written, and write nothing
  --undo      take the hook out again, and the policy too if it was never edited
  --user      guard all your projects instead, from your own settings and ~/.config/curbline

With no agent named, it sets up all three; with --user, those that have a folder in your home.
`;

const POLICY = "curbline.json";
const PACKAGE = "node_modules/curbline";

const STARTER = `// What coding agents may do here. After an edit, run \`curbline check curbline.json\`.
{
  // Keeps credentials, uncommitted work, shared history and this guard from harm. Loops are stopped too.
  "extends": ["curbline:coding"],

  "rules": [
    // { "id": "ask-push", "when": { "runs": ["git push"] }, "effect": "ask" },
  ],

  // Refuse "done" until this has passed since the last change:
  // "stop": { "require": ["npm test"] },

  // End a session that has used this much:
  // "budget": { "calls": 1000, "modelTokens": 50000000 },
}
`;

/** Text that is undefined stands for no file. */
interface Edit {
  path: string;
  before: string | undefined;
  after: string | undefined;
  about: string;
  /** What would keep the hooks from working. */
  warnings?: string[];
}

/** Where the files go, and how a hook finds the package and the policy. */
interface Target {
  policy: string;
  settingsOf(agent: CodingAgent): string;
  commandOf(agent: CodingAgent): string;
  warning?: string | undefined;
}

function project(): Target {
  const here = process.cwd();
  const posix = (path: string) => path.split(sep).join("/");
  const holder = folderWith(PACKAGE, here);
  const repository = folderWith(".git", here);
  const inRepository = repository && posix(relative(repository, here)).replace(/.$/, "$&/");
  return {
    policy: POLICY,
    settingsOf: ({ setup }) => join(setup.folder, setup.file),
    commandOf({ name, setup }) {
      const word = (path: string) => setup.inProject(path, inRepository);
      const program =
        holder && `${setup.node} ${word(posix(relative(here, join(holder, PACKAGE, "dist/cli/main.js"))))}`;
      return `${program ?? "curbline"} hook ${name} --policy ${word(POLICY)}`;
    },
    warning: holder
      ? undefined
      : `There is no ${PACKAGE} here, so the hooks run \`curbline\`: it must be on each user's PATH.`,
  };
}

function user(): Target {
  const policy = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "curbline", POLICY);
  return {
    policy,
    settingsOf: ({ setup }) => join(setup.userFolder(process.env) || join(homedir(), setup.folder), setup.file),
    commandOf: (agent) => absoluteCommand(agent, ["--policy", policy]),
  };
}

function read(path: string): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(fs.readFileSync(path));
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw new Failure(
      `${path}: ${error instanceof TypeError ? "it is not UTF-8" : causeOf(error)}; nothing was changed`,
    );
  }
}

const isLink = (path: string) =>
  fs.existsSync(dirname(path)) &&
  !isFile(dirname(path)) &&
  fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
const isFile = (path: string) => fs.existsSync(path) && !fs.statSync(path).isDirectory();

/** Where a path leads, even through a link to a file that is not there yet. */
function followed(path: string): string {
  return isLink(path) ? followed(resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path))) : path;
}

function checkFolderOf(path: string): void {
  const folder = dirname(path);
  if (isFile(folder)) throw new Failure(`${folder}: it is a file, where a folder is needed; nothing was changed`);
  if (folder !== path) checkFolderOf(folder);
}

/** By renaming, so that a full disk loses nothing. A link is followed, and the file's mode stays. */
function write({ path, before, after }: Edit): void {
  try {
    const real = followed(path);
    if (after === undefined) {
      fs.rmSync(path);
      if (dirname(path) !== "." && fs.readdirSync(dirname(path)).length === 0) fs.rmdirSync(dirname(path));
      return;
    }
    const draft = `${real}.${process.pid}`;
    const mode = before === undefined ? undefined : fs.statSync(real).mode;
    fs.mkdirSync(dirname(real), { recursive: true });
    fs.writeFileSync(draft, after, { mode });
    // The umask has narrowed it.
    if (mode !== undefined) fs.chmodSync(draft, mode);
    fs.renameSync(draft, real);
  } catch (error) {
    throw new Failure(`${path}: ${causeOf(error)}`);
  }
}

async function settingsEdit(
  agent: CodingAgent,
  target: Target,
  undo: boolean,
  groups: readonly string[],
): Promise<Edit> {
  const path = target.settingsOf(agent);
  const before = read(path);
  const file = new SettingsFile(agent, path, before ?? "");
  const untouched = file.text;
  const mindsVersion = !undo && Object.values(agent.setup.events).some(Boolean);
  const version = mindsVersion ? await installedVersion(agent) : undefined;
  file.guard(undo ? [] : eventsOf(agent.setup, version), file.command ?? target.commandOf(agent));
  const after = file.text === untouched ? before : file.isEmpty && !isLink(path) ? undefined : file.text;
  const which = version
    ? ` ${version}`
    : mindsVersion
      ? ` (no \`${agent.setup.program}\` on the PATH, so its newest version)`
      : "";
  const { switchedOff, command = "" } = file;
  const given = [...command.matchAll(/--group[=\s]+["']?([^=]+)=/g)].map(([, name]) => name);
  const missing = missingGroup(groups, (name) => given.includes(name));
  const warnings = [
    switchedOff && `\`${switchedOff}\` turns every hook off, so nothing is guarded`,
    missing && `${missing}, or every call is blocked`,
  ].flatMap((warning) => (warning ? `${path}: ${warning}` : []));
  return { path, before, after, warnings, about: `hooks for ${agent.protocol.title}${which}` };
}

function policyEdit(target: Target, edits: Edit[], undo: boolean): Edit {
  const before = read(target.policy);
  const edit = { path: target.policy, before, about: "the policy" };
  if (!undo) return { ...edit, after: before ?? STARTER };
  const textOf = (path: string) => (edits.find((each) => each.path === path) ?? { after: read(path) }).after;
  const isUsed = AGENTS.some((agent) => textOf(target.settingsOf(agent))?.includes(POLICY));
  return { ...edit, after: before === STARTER && !isUsed && !isLink(target.policy) ? undefined : before };
}

function verbOf({ before, after }: Edit, dryRun: boolean) {
  if (before === after) return dim("unchanged");
  const verb = before === undefined ? "create" : after === undefined ? "remove" : "update";
  return styled("green", dryRun ? `would ${verb}` : `${verb}d`);
}

export async function run(args: string[]): Promise<number> {
  const options = { "dry-run": "boolean", undo: "boolean", user: "boolean" } as const;
  const parsed = parseOptions(args, { command: "init", help, options });
  if (parsed === undefined) return 0;
  const { "dry-run": dryRun = false, undo = false, user: isForUser } = parsed.values;
  if (!isForUser && !undo && fs.existsSync(homedir()) && fs.realpathSync(homedir()) === fs.realpathSync(".")) {
    const why = "this is your home folder, whose settings count in every project";
    throw new Failure(`${why}; run \`init\` in a project, or guard them all with \`curbline init --user\``);
  }
  const target = isForUser ? user() : project();
  const isWanted = (agent: CodingAgent) => !isForUser || fs.existsSync(dirname(target.settingsOf(agent)));
  const named = [...new Set(parsed.operands)].map((name) => agentNamed(name, "init"));
  const agents = named.length > 0 ? named : AGENTS.filter(isWanted);
  if (agents.length === 0)
    throw new Failure("no coding agent has a folder in your home; name one, as in `curbline init codex --user`");

  // A hook with a broken policy blocks everything.
  const groups = undo || read(target.policy) === undefined ? [] : (await readPolicy(target.policy)).groups;
  const settings: Edit[] = [];
  for (const agent of agents) settings.push(await settingsEdit(agent, target, undo, groups));
  const edits = [policyEdit(target, settings, undo), ...settings].filter(
    (edit) => (edit.before ?? edit.after) !== undefined,
  );
  const changes = edits.filter(({ before, after }) => before !== after);
  for (const { path } of changes) checkFolderOf(followed(path));
  if (!dryRun) changes.forEach(write);

  const lines: Line[] = table(
    edits.map((edit) => [verbOf(edit, dryRun), edit.path, dim(edit.about)]),
    "",
  );
  if (edits.length === 0) lines.push("There is nothing to undo.");
  for (const { path, after } of dryRun ? changes : [])
    if (after) lines.push("", dim(`${path} would hold:`), ...after.replaceAll("\t", "  ").trimEnd().split(/\r?\n/));
  const notes = [target.warning, ...agents.map(({ setup }) => setup.next)].filter((note) => note !== undefined);
  if (!undo && !dryRun && changes.length > 0 && notes.length > 0) lines.push("", ...notes);
  await print(lines);
  if (!undo) for (const warning of edits.flatMap(({ warnings = [] }) => warnings)) caution(warning);
  return 0;
}
