// What Claude Code's tools are, and what its words about a call mean. The hooks and the reader of
// its transcripts both go by this.

import type { Result } from "curbline";
import pack from "../../../../src/engine/packs/claude-code.json" with { type: "json" };
import { type Fields, fields, integer, string } from "../logs/json.js";
import { traitsIn } from "../traits.js";

export const traitsOf = traitsIn(pack, /^mcp__(.+?)__/);

/** What Claude Code itself says in the user's name. */
export const INJECTED =
  /^\s*(<(local-command-|bash-|system-reminder|task-notification)|\[Request interrupted|Stop hook feedback)/;
const CANCELLED = /^(<tool_use_error>(Sibling tool call errored|Cancelled)|\[Request interrupted|Interrupted by user)/;
const DENIED = /^(The user doesn't want to (proceed|take)|Permission (to use|for this)|Claude requested permissions)/;

/** A call that did not succeed. A shell's exit code arrives only as the first line of the text. */
export function failureOf(text: string, { interrupted = false, denied = false } = {}): Result {
  if (interrupted || CANCELLED.test(text)) return { status: "cancelled", output: text };
  if (denied || DENIED.test(text)) return { status: "rejected", output: text };
  const exit = /^(?:Error: )?Exit code (\d{1,9})(?:\n|$)/.exec(text);
  if (exit) return { exitCode: Number(exit[1]), output: text.slice(exit[0].length) };
  return { status: "failed", error: /^<tool_use_error>(.*)<\/tool_use_error>/s.exec(text)?.[1] ?? text };
}

/** The argument that names the file which a tool changes. */
const WRITES = new Map([
  ["Edit", "file_path"],
  ["MultiEdit", "file_path"],
  ["Write", "file_path"],
  ["NotebookEdit", "notebook_path"],
]);

/** How a call ended that Claude Code takes for a success, by the record that it keeps of it. */
export function endingOf(tool: string, args: unknown, response: Fields): Result {
  const path = string(fields(args)[WRITES.get(tool) ?? ""]);
  if (path !== undefined) {
    const same = response.type === "update" && response.originalFile === response.content;
    return { status: "completed", changedFiles: same ? [] : [path] };
  }
  if (typeof response.stdout === "string") return shellEnding(response, fields(args));
  const code = tool === "WebFetch" ? integer(response.code) : undefined;
  return code !== undefined && code >= 400 && code < 600 ? { httpStatus: code } : { status: "completed" };
}

/** A response has no exit code, and only a command that exited with 0 may count as a check that passed. */
function shellEnding({ interrupted, backgroundTaskId, returnCodeInterpretation }: Fields, args: Fields): Result {
  if (backgroundTaskId && args.run_in_background) return {};
  // It was interrupted, or took so long that Claude Code stopped waiting.
  if (interrupted || backgroundTaskId) return { status: "cancelled" };
  // Claude Code explains the exit code 1 of `grep`, `diff` and their like, and reports any other as a failure.
  return { exitCode: returnCodeInterpretation ? 1 : 0 };
}
