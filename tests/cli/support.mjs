// Runs the built command as a user would.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../../", import.meta.url));
export const command = join(root, "dist/cli/main.js");
export const scratch = mkdtempSync(join(tmpdir(), "curbline-cli-"));
after(() => rmSync(scratch, { recursive: true, force: true }));

/** Writes a file under the command's working folder, and returns its name. */
export function file(name, content) {
  mkdirSync(dirname(join(scratch, name)), { recursive: true });
  const isRaw = typeof content === "string" || content instanceof Uint8Array;
  writeFileSync(join(scratch, name), isRaw ? content : JSON.stringify(content));
  return name;
}

export function curbline(args, { input, env } = {}) {
  const options = {
    cwd: scratch,
    input,
    encoding: "utf8",
    maxBuffer: 1 << 28,
    env: { PATH: process.env.PATH, ...env },
  };
  const { status, stdout, stderr } = spawnSync(process.execPath, [command, ...args], options);
  return { status, stdout, stderr };
}

export function replayJson(args, options) {
  const { stdout, ...rest } = curbline(["replay", "--json", ...args], options);
  const lines = stdout.split("\n").filter(Boolean);
  return { ...rest, runs: lines.map((line) => JSON.parse(line)) };
}

export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

export const bash = (line, output = "", exitCode = 0) => ({
  call: { tool: "bash", args: { command: line } },
  result: { output, exitCode },
});

export const looping = (id, calls = 12) => ({ id, steps: Array(calls).fill(bash("cat notes.txt", "buy more milk")) });
export const healthy = (id) => ({ id, steps: [bash("ls", "café.txt"), bash("cat café.txt", "naïve ✓ 😀")] });
