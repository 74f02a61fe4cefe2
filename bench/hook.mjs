// What a coding agent waits for: one hook process, from its start to its end, beside a bare Node.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { race, time } from "./timing.mjs";

const COMMAND = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const ROUNDS = 41;
/** A variable such as `NODE_EXTRA_CA_CERTS` slows every Node's start, which would flatter the ratio. */
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("NODE_")));
const POLICIES = {
  "`curbline:coding`": { extends: ["curbline:coding"] },
  "the same and four patterns": {
    extends: ["curbline:coding"],
    refusePatterns: ["\\bDROP\\s+TABLE\\b", "prod-\\w+\\.internal", "(?i)password\\s*=", "--force\\b"],
  },
};

/** The two jobs of one Claude Code session, whose every call is a new turn in its transcript. */
function session(folder, name, policy) {
  const [file, transcript_path] = [join(folder, `${name}.json`), join(folder, `${name}.jsonl`)];
  writeFileSync(file, JSON.stringify(policy));
  const log = (entry) => appendFileSync(transcript_path, `${JSON.stringify(entry)}\n`);
  const args = [COMMAND, "hook", "claude-code", "--policy", file, "--state-dir", join(folder, "state")];
  let [calls, use] = [0, {}];
  const hook = (event) => {
    const input = JSON.stringify({ session_id: name, transcript_path, cwd: folder, ...use, ...event });
    let ended;
    const ms = time(() => {
      ended = spawnSync(process.execPath, args, { input, env, encoding: "utf8" });
    });
    assert.deepEqual([ended.status, ended.stdout, ended.stderr], [0, "", ""]);
    return ms;
  };
  const word = (n) => [...String(n * 7919)].map((digit) => "ghijklmnop"[digit]).join("");
  return {
    before() {
      const [id, input] = [`toolu_${++calls}`, { command: `cd src && grep -rn ${word(calls)} . | head -40` }];
      const usage = { input_tokens: 30_000, output_tokens: 80 };
      log({
        type: "assistant",
        message: { id: `msg_${calls}`, usage, content: [{ type: "tool_use", id, name: "Bash", input }] },
      });
      use = { tool_name: "Bash", tool_input: input, tool_use_id: id };
      return hook({ hook_event_name: "PreToolUse" });
    },
    after() {
      const line = (_, n) => `./${word(n)}.ts:${n}: const ${word(calls)} = ${word(calls * 40 + n)}(options);`;
      const stdout = Array.from({ length: 40 }, line).join("\n");
      const ms = hook({ hook_event_name: "PostToolUse", tool_response: { stdout, stderr: "" } });
      log({
        type: "user",
        message: { content: [{ type: "tool_result", tool_use_id: use.tool_use_id, content: stdout }] },
      });
      return ms;
    },
  };
}

/** Gives each figure to `row`, with the bare process in the rival's column. */
export function hook(row) {
  const folder = mkdtempSync(join(tmpdir(), "curbline-bench-"));
  const jobs = Object.entries(POLICIES).flatMap(([title, policy], index) =>
    Object.entries(session(folder, `session-${index}`, policy)).map(([when, job]) => [
      `The hook ${when} a call, with ${title}`,
      job,
    ]),
  );
  const bareJob = () => time(() => spawnSync(process.execPath, ["-e", "0"], { env }));
  const { bare, ...hooks } = race({ bare: bareJob, ...Object.fromEntries(jobs) }, ROUNDS);
  rmSync(folder, { recursive: true });
  for (const [title, ms] of Object.entries(hooks)) {
    row(title, `${ms.toFixed(1)} ms`, `\`node -e 0\`: ${bare.toFixed(1)} ms`, `${(ms / bare).toFixed(2)}×`);
  }
}
