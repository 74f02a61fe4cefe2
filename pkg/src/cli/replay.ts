// `curbline replay`: what a policy would have done to recorded runs.

import { resolve } from "node:path";
import type { Policy } from "curbline";
import { OWN_FORMAT, type Run, readLog } from "../harness/logs/index.js";
import { plural, problemText } from "../show/describe.js";
import { findingsOf, marksOf } from "../show/findings.js";
import { isMalformed, replay } from "../show/replay.js";
import { Failure } from "./errors.js";
import { bytesOf, filesUnder, gunzip, isFolder, nameOf, place } from "./files.js";
import { parseOptions } from "./options.js";
import { readPolicy } from "./policy.js";
import { quietLine, Tally } from "./summary.js";
import { clearProgress, complain, type Line, print, printJson, progress } from "./terminal.js";
import { type Replayed, timeline } from "./timeline.js";

const help = `Show what a policy would have done to recorded runs. It goes on past a stop, since the log does.

Usage: curbline replay [--policy FILE] [--json] [--trace] FILE|FOLDER|-...

Options:
  --policy FILE   the policy to judge by; without it, the default
  --json          one line a run: id, calls, firstWarn, firstStop and findings
  --trace         also show classified failures, the advice, and each gate's answer

Formats are told by content, gzipped or not: Claude Code, Codex, Gemini CLI, OpenAI and Anthropic
messages, SWE-agent, mini-swe-agent, OpenHands, ATIF, and Curbline's own runs.

Exit code: 0 when all was read, whatever the verdicts; 1 when something was not; 2 for a wrong command line.
`;

/** In a folder, a file with such a name must be a log. Any other is read only if it turns out to be one. */
const LOG_NAME = /\.(jsonl?|ndjson|traj)(\.gz)?$/i;

function jsonOf({ run, calls, findings, marks }: Replayed, file: string, trace: boolean): object {
  const listed = findings.filter(({ effect }) => trace || effect !== "allow");
  return {
    id: run.id,
    calls,
    ...marks,
    findings: listed.map(({ step, at, phase, tool, effect, verdict }) => {
      const { decision, code, reason, advice, failure, loop } = verdict;
      const finding = { step, at, phase, tool, effect, decision, code, reason, advice, failure, loop };
      return trace ? { ...finding, trace: verdict.trace } : finding;
    }),
    file,
    format: run.format,
  };
}

class Session {
  readonly tally = new Tally();
  readonly #policy: Policy;
  readonly #json: boolean;
  readonly #trace: boolean;
  #lastLines = 0;

  constructor(policy: Policy, { json = false, trace = false }) {
    this.#policy = policy;
    this.#json = json;
    this.#trace = trace;
  }

  /** A blank line sets a timeline apart from what is before and after it. */
  #print(lines: Line[]): Promise<void> {
    const gap = this.#lastLines > 1 || (this.#lastLines > 0 && lines.length > 1);
    this.#lastLines = lines.length;
    return print(gap ? ["", ...lines] : lines);
  }

  fault(message: string): void {
    this.tally.faults++;
    complain(message);
  }

  /** Undefined for a run that the engine could not judge, which has then been reported. */
  #judge(run: Run, path: string): Replayed | undefined {
    const replayed: Omit<Replayed, "marks"> = { run, calls: 0, findings: [], notable: [] };
    let number = 0;
    for (const judged of replay(this.#policy, run.steps)) {
      number++;
      if ("call" in judged.step) replayed.calls++;
      if (judged.error && isMalformed(judged)) {
        const line = run.stepLines?.[number - 1];
        const isOneRecord = run.format === OWN_FORMAT && line === undefined;
        const inLog = line === undefined ? `${nameOf(path)}: call ${replayed.calls}` : place(path, line);
        const where = isOneRecord ? `${place(path, run.line)}: step ${number}` : inLog;
        for (const problem of judged.error.problems) this.fault(`${where}: ${problemText(problem)}`);
        if (isOneRecord) return undefined;
      }
      const findings = findingsOf(judged);
      // The engine fails closed with a halt, which must not be counted as a judgement of the run.
      const crash = findings.find(({ verdict }) => verdict.code === "engine_fault");
      if (crash) {
        this.fault(`${place(path, run.line)}: call ${replayed.calls}: ${crash.verdict.reason}`);
        return undefined;
      }
      replayed.findings.push(...findings);
      if (findings.length > 0 || "control" in judged.step) replayed.notable.push({ ...judged, state: undefined });
      progress(
        () => `${plural(this.tally.runs, "run")}, ${plural(this.tally.calls + replayed.calls, "call")}  ${path}`,
      );
    }
    return { ...replayed, marks: marksOf(replayed.findings) };
  }

  /** Whether the file was a log. With `optional`, one that is not is passed over. */
  async file(path: string, optional = false): Promise<boolean> {
    const quiet = { runs: 0, calls: 0, others: 0, format: "" };
    let isLog = !optional;
    let held: string[] = [];
    for await (const found of readLog(bytesOf(path), nameOf(path), gunzip)) {
      if ("fault" in found) held.push(`${place(path, found.line)}: ${found.fault}`);
      else isLog = true;
      if (!isLog) continue;
      for (const message of held) this.fault(message);
      held = [];
      const replayed = "fault" in found ? undefined : this.#judge(found, path);
      if (replayed === undefined) continue;
      this.tally.add(replayed);
      if (this.#json) {
        await printJson(jsonOf(replayed, nameOf(path), this.#trace));
        continue;
      }
      const lines = timeline(replayed, this.#trace);
      if (lines.length > 0) await this.#print(lines);
      quiet[lines.length > 0 ? "others" : "runs"]++;
      if (lines.length === 0) quiet.calls += replayed.calls;
      quiet.format = replayed.run.format;
    }
    if (quiet.runs > 0) await this.#print([quietLine(nameOf(path), quiet)]);
    return isLog;
  }

  async folder(path: string, policyPath: string | undefined): Promise<void> {
    let logs = 0;
    for await (const file of filesUnder(path)) {
      if (file instanceof Failure) this.fault(file.message);
      else if (policyPath !== undefined && resolve(file) === resolve(policyPath)) continue;
      else if (await this.file(file, !LOG_NAME.test(file))) logs++;
      else this.tally.skipped++;
    }
    if (logs === 0) this.fault(`${path}: the folder holds no log`);
  }
}

export async function run(args: string[]): Promise<number> {
  const options = { policy: "string", json: "boolean", trace: "boolean" } as const;
  const operand = "a file, a folder, or `-` for standard input";
  const parsed = parseOptions(args, { command: "replay", help, options, operand, many: true });
  if (parsed === undefined) return 0;
  const { values, operands } = parsed;
  const session = new Session(await readPolicy(values.policy), values);
  for (const path of operands) {
    if (await isFolder(path)) await session.folder(path, values.policy);
    else await session.file(path);
  }
  clearProgress();
  if (!values.json) await print(session.tally.lines());
  return session.tally.faults > 0 ? 1 : 0;
}
