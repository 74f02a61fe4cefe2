// `curbline replay`: what a policy would have done to recorded runs.

import { dirname, resolve } from "node:path";
import type { Policy } from "curbline";
import { isCompanion, type Run, readLog } from "../harness/logs/index.js";
import { plural } from "../show/describe.js";
import { findingsOf, keepsBack, marksOf } from "../show/findings.js";
import { isMalformed, replay, withEnding } from "../show/replay.js";
import { nothingSpent, spend } from "../show/savings.js";
import { ChangeTally, changeLines, changesOf } from "./comparison.js";
import { Failure } from "./errors.js";
import { bytesOf, filesUnder, isFolder, nameOf, place, unpack } from "./files.js";
import { eventFilesAround, joined, LOG_NAME, openerBeside, stepFaults } from "./log-files.js";
import { parseOptions } from "./options.js";
import { readPolicy } from "./policy.js";
import { quietLine, Tally } from "./summary.js";
import { clearProgress, complain, type Line, print, printJson, progress } from "./terminal.js";
import { type Replayed, timeline } from "./timeline.js";

const help = `Show what a policy would have done to recorded runs. It goes on past a stop, since the log does.

Usage: curbline replay [--policy FILE] [--compare FILE] [--json] [--trace] FILE|FOLDER|-...

Options:
  --policy FILE   the policy to judge by; without it, the default
  --compare FILE  a second policy: list only the verdicts that it would change
  --json          one line a run: id, calls, firstWarn, firstStop, tokens, tokensSaved and findings
  --trace         also show classified failures, the advice, and each gate's answer

Formats are told by content, compressed or not: Claude Code, Codex, Gemini CLI, OpenAI and Anthropic
messages, SWE-agent, mini-swe-agent, OpenHands, ATIF, and Curbline's own runs.

Exit code: 0 when all was read, whatever the verdicts; 1 when something was not; 2 for a wrong command line.
`;

/** Without the dust that adding fractions leaves. */
const dollars = (sum: number) => Number(sum.toFixed(6));

function jsonOf({ run, calls, findings, marks, spent, saved }: Replayed, file: string, trace: boolean): object {
  const listed = findings.filter(({ effect }) => trace || effect !== "allow");
  return {
    id: run.id,
    calls,
    ...marks,
    ...(spent.tokens > 0 && { tokens: spent.tokens, tokensSaved: saved.tokens }),
    ...(spent.costUsd > 0 && { costUsd: dollars(spent.costUsd), costUsdSaved: dollars(saved.costUsd) }),
    findings: listed.map(({ step, at, phase, tool, effect, verdict }) => {
      const { decision, code, rule, reason, advice, failure, loop } = verdict;
      const finding = { step, at, phase, tool, effect, decision, code, rule, reason, advice, failure, loop };
      return trace ? { ...finding, trace: verdict.trace } : finding;
    }),
    file,
    format: run.format,
  };
}

class Session {
  readonly tally = new Tally();
  readonly changes = new ChangeTally();
  readonly #policy: Policy;
  readonly #proposed: Policy | undefined;
  /** Files that were read as a part of another's run. */
  readonly #parts = new Set<string>();
  readonly #json: boolean;
  readonly #trace: boolean;
  #lastLines = 0;

  constructor(policy: Policy, proposed: Policy | undefined, { json = false, trace = false }) {
    this.#policy = policy;
    this.#proposed = proposed;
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
  #judge(policy: Policy, run: Run, path: string): Replayed | undefined {
    const replayed: Omit<Replayed, "marks"> = {
      run,
      calls: 0,
      findings: [],
      notable: [],
      spent: nothingSpent(),
      saved: nothingSpent(),
    };
    let stopped = false;
    for (const judged of replay(policy, withEnding(policy, run.steps))) {
      if ("call" in judged.step) replayed.calls++;
      if (isMalformed(judged)) {
        const { faults, spoilsRun } = stepFaults(path, run, judged);
        for (const fault of faults) this.fault(fault);
        if (spoilsRun) return undefined;
      }
      const findings = findingsOf(judged);
      // The engine fails closed with a halt, which must not be counted as a judgement of the run.
      const crash = findings.find(({ verdict }) => verdict.code === "engine_fault");
      if (crash) {
        this.fault(`${place(path, run.line)}: call ${replayed.calls}: ${crash.verdict.reason}`);
        return undefined;
      }
      spend(replayed.spent, judged.step);
      if (stopped) spend(replayed.saved, judged.step);
      stopped ||= findings.some(keepsBack);
      replayed.findings.push(...findings);
      if (findings.length > 0 || "control" in judged.step) replayed.notable.push({ ...judged, state: undefined });
      progress(
        () => `${plural(this.tally.runs, "run")}, ${plural(this.tally.calls + replayed.calls, "call")}  ${path}`,
      );
    }
    return { ...replayed, marks: marksOf(replayed.findings) };
  }

  async #compare(old: Replayed, policy: Policy, path: string): Promise<void> {
    const proposed = this.#judge(policy, old.run, path);
    if (proposed === undefined) return;
    const changes = changesOf(old, proposed);
    this.changes.add(old, proposed, changes);
    if (this.#json) {
      const compared = { ...proposed.marks, changes: changes.map(({ index: _, ...change }) => change) };
      await printJson({ ...jsonOf(old, nameOf(path), this.#trace), compared });
    } else if (changes.length > 0) await this.#print(changeLines(old, changes));
  }

  /** Whether the file was a log. With `optional`, one that is not is passed over. */
  async file(path: string, optional = false, bytes = bytesOf(path)): Promise<boolean> {
    const quiet = { runs: 0, calls: 0, others: 0, format: "" };
    let isLog = !optional;
    let held: string[] = [];
    for await (const found of readLog(bytes, nameOf(path), unpack, openerBeside(path, this.#parts))) {
      if ("fault" in found) held.push(`${place(path, found.line)}: ${found.fault}`);
      else isLog = true;
      if (!isLog) continue;
      for (const message of held) this.fault(message);
      held = [];
      const replayed = "fault" in found ? undefined : this.#judge(this.#policy, found, path);
      if (replayed === undefined) continue;
      this.tally.add(replayed);
      if (this.#proposed) {
        await this.#compare(replayed, this.#proposed, path);
        continue;
      }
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

  async #inFolder(file: string): Promise<boolean> {
    const events = await eventFilesAround(file);
    if (events === undefined) return this.file(file, !LOG_NAME.test(file) || isCompanion(resolve(file)));
    for (const each of events) this.#parts.add(resolve(each));
    return this.file(dirname(file), false, joined(events));
  }

  async folder(path: string, policies: readonly string[]): Promise<void> {
    let logs = 0;
    for await (const file of filesUnder(path)) {
      if (file instanceof Failure) this.fault(file.message);
      else if (policies.includes(resolve(file)) || this.#parts.has(resolve(file))) continue;
      else if (await this.#inFolder(file)) logs++;
      else this.tally.skipped++;
    }
    if (logs === 0) this.fault(`${path}: the folder holds no log`);
  }
}

export async function run(args: string[]): Promise<number> {
  const options = { policy: "string", compare: "string", json: "boolean", trace: "boolean" } as const;
  const operand = "a file, a folder, or `-` for standard input";
  const parsed = parseOptions(args, { command: "replay", help, options, operand, many: true });
  if (parsed === undefined) return 0;
  const { values, operands } = parsed;
  const proposed = values.compare === undefined ? undefined : await readPolicy(values.compare);
  const session = new Session(await readPolicy(values.policy), proposed, values);
  const policies = [values.policy, values.compare].flatMap((path) => (path === undefined ? [] : resolve(path)));
  for (const path of operands) {
    if (await isFolder(path)) await session.folder(path, policies);
    else await session.file(path);
  }
  clearProgress();
  if (!values.json) await print((proposed ? session.changes : session.tally).lines());
  return session.tally.faults > 0 ? 1 : 0;
}
