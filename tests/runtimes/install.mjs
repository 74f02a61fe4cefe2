// An empty project with the packed tarball installed in it.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
const tools = join(root, "tests/runtimes/node_modules");

/** The path of one of the tools in this folder's package.json. */
export function tool(name) {
  // The `bun` command is a stub until its install script runs, and we run no install scripts.
  if (name === "bun") return join(tools, "@oven", readdirSync(join(tools, "@oven"))[0], "bin/bun");
  return join(tools, ".bin", name);
}

const QUIET = { NO_COLOR: "1", DO_NOT_TRACK: "1", DENO_NO_UPDATE_CHECK: "1" };

/** Runs a program and returns what it printed. A failure shows both of its streams. */
export function run(cwd, program, args, env = {}) {
  try {
    const options = { cwd, env: { ...process.env, ...QUIET, ...env }, maxBuffer: 1 << 30 };
    return execFileSync(program, args, { ...options, encoding: "utf8", stdio: "pipe" });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout ?? ""}`);
  }
}

/** A folder that is removed when the process ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "curbline-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A project that holds the files of ./project, and has no dependency yet. */
export function emptyProject() {
  const folder = scratch();
  cpSync(join(root, "tests/runtimes/project"), folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), '{ "private": true, "type": "module" }');
  return folder;
}

export function installTarball() {
  // Without `prepack`, which would rebuild dist/ under the other tests.
  const stage = scratch();
  const name = run(root, "npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", stage]).trim();
  const tarball = join(stage, name);
  const project = emptyProject();
  const flags = ["--offline", "--no-audit", "--no-fund"];
  const { status, stderr } = spawnSync("npm", ["install", ...flags, tarball], { cwd: project, encoding: "utf8" });
  if (status !== 0) throw new Error(stderr);
  return { project, tarball, complaints: stderr };
}

/** What project/decision.mjs must give on every runtime. */
export const DECISION = {
  allowed: "allow",
  refused: "refuse",
  category: "transient_retryable",
  calls: 1,
  mistake: "unknown_field",
};
