// What Claude Code's built-in tools do, and where in each one's response the model's text is.
// A response is a record for the UI: it holds timings, and whole files that the model never sees.
// Claude Code also ignores a replacement that does not have the tool's own shape.

import type { Call, Result } from "curbline";
import { type Block, isMedia, isText, mediaLine, settleBlocks } from "../../kit/blocks.js";
import type { Admission, Referee, Settlement } from "../../kit/referee.js";

type Fields = Record<string, unknown>;
type Traits = NonNullable<Call["traits"]>;

/** These change no file. Some keep notes, or start an agent whose own calls are guarded. */
const READ_ONLY = new Set(
  `Read Glob Grep LS LSP NotebookRead WebFetch WebSearch ToolSearch Skill Agent Task AskUserQuestion EnterPlanMode
  ExitPlanMode TodoWrite TaskCreate TaskUpdate TaskGet ListMcpResourcesTool ReadMcpResourceTool ReadMcpResourceDirTool
  CronList StructuredOutput SubagentHandback`.split(/\s+/),
);
const POLLS = new Set(["BashOutput", "TaskOutput", "TaskList", "ReadNotifications"]);
/** The argument that names the file which a tool changes. */
const WRITES = new Map([
  ["Edit", "file_path"],
  ["MultiEdit", "file_path"],
  ["Write", "file_path"],
  ["NotebookEdit", "notebook_path"],
]);

export function traitsOf(tool: string): Traits {
  if (POLLS.has(tool)) return { readOnly: true, polls: true };
  if (READ_ONLY.has(tool)) return { readOnly: true };
  if (tool === "Bash" || tool === "PowerShell") return { ignoreArgs: ["description"] };
  const server = /^mcp__(.+?)__/.exec(tool)?.[1];
  return server === undefined ? {} : { server };
}

/** A failed call. A shell's exit code arrives only as the first line of the error. */
export function failureOf(error: string, interrupted = false): Result {
  if (interrupted) return { status: "cancelled", error };
  const exit = /^Exit code (\d{1,9})(?:\n|$)/.exec(error);
  return exit ? { exitCode: Number(exit[1]), output: error.slice(exit[0].length) } : { status: "failed", error };
}

/** Records a successful call. `response` is what must replace Claude Code's own, if anything. */
export async function settleResponse(
  referee: Referee,
  admission: Admission,
  response: unknown,
  known: Result,
): Promise<Settlement & { response?: unknown }> {
  const { call } = admission;
  const fields = isRecord(response) ? response : {};
  const described = { ...known, ...referee.returned(call, response) };
  const blocks = [response, fields.content].find(isBlockList);
  // Only text blocks are read in a list, so one with text elsewhere is taken as JSON, unless that would clip an image.
  if (blocks && (blocks.some(isMedia) || (blocks.every(isText) && fields.structuredContent === undefined))) {
    const settled = await settleBlocks(referee, admission, blocks, described);
    const content = settled.blocks;
    return { ...settled, ...(settled.changed && { response: blocks === response ? content : { ...fields, content } }) };
  }
  const { result, rebuild } = blocks ? asJson(response) : read(call, response, fields);
  const settled = await referee.settle(admission, { ...result, ...described, output: result.output });
  return { ...settled, ...(settled.changed && rebuild && { response: rebuild(settled) }) };
}

interface Reading {
  result: Result;
  rebuild?: (settled: Settlement) => unknown;
}

/** As text, since the engine would give a value with blocks back as their bare words. */
function asJson(response: unknown): Reading {
  const rebuild = ({ text }: Settlement) => {
    try {
      return JSON.parse(text);
    } catch {
      return withText(response, text);
    }
  };
  return { result: { output: JSON.stringify(response) }, rebuild };
}

function read({ tool, args }: Call, response: unknown, fields: Fields): Reading {
  const done = (output: unknown): Result => ({ status: "completed", output });
  const path = isRecord(args) ? args[WRITES.get(tool) ?? ""] : undefined;
  if (typeof path === "string") {
    const same = fields.type === "update" && fields.originalFile === fields.content;
    return { result: { ...done(""), changedFiles: same ? [] : [path] } };
  }
  if (typeof fields.stdout === "string") {
    if (fields.isImage) return { result: done(mediaLine(fields.stdout)) };
    const output = [fields.stdout, fields.stderr].filter(Boolean).join("\n");
    const result = { output, ...shellEnding(fields, args) };
    return { result, rebuild: ({ text }) => ({ ...fields, stdout: text, stderr: "" }) };
  }
  const file = tool === "Read" && isRecord(fields.file) ? fields.file : undefined;
  if (file && typeof file.content === "string") {
    return { result: done(file.content), rebuild: ({ text }) => ({ ...fields, file: { ...file, content: text } }) };
  }
  if (file?.base64 || (file && fields.pages)) return { result: done(mediaLine(response)) };
  const key = tool === "WebFetch" ? "result" : tool === "Grep" && fields.mode === "content" ? "content" : "";
  if (typeof fields[key] === "string") {
    return { result: done(fields[key]), rebuild: ({ text }) => ({ ...fields, [key]: text }) };
  }
  return {
    result: tool.startsWith("mcp__") ? { output: response } : done(response),
    rebuild: ({ output, text }) => (typeof output === typeof response ? output : withText(response, text)),
  };
}

/** A response has no exit code, and only a command that exited with 0 may count as a check that passed. */
function shellEnding({ interrupted, backgroundTaskId, returnCodeInterpretation }: Fields, args: unknown): Result {
  if (backgroundTaskId && isRecord(args) && args.run_in_background) return {};
  // It was interrupted, or took so long that Claude Code stopped waiting.
  if (interrupted || backgroundTaskId) return { status: "cancelled" };
  // Claude Code explains the exit code 1 of `grep`, `diff` and their like, and reports any other as a failure.
  return { exitCode: returnCodeInterpretation ? 1 : 0 };
}

/** A clipped response in the shape of the whole one: its first long text or list holds `text`, and the rest is empty. */
function withText(response: unknown, text: string): unknown {
  let left = text;
  const take = () => {
    const taken = left;
    left = "";
    return taken;
  };
  const empty = (value: unknown): unknown => {
    // Short text may be a tag that the shape requires.
    if (typeof value === "string") return value.length > 16 ? take() : value;
    if (Array.isArray(value)) return value.slice(0, 1).map((item) => (typeof item === "string" ? take() : empty(item)));
    return isRecord(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, empty(item)])) : value;
  };
  return empty(response);
}

function isRecord(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isBlockList(value: unknown): value is Block[] {
  return Array.isArray(value) && value.length > 0 && value.every((item) => typeof item?.type === "string");
}
