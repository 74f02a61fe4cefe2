// In code mode the model has one tool, `exec`, whose input is a script that calls the others. Hooks
// hear those inner calls, so a replay must find them too.

import type { Result } from "curbline";
import { type Fields, fields, string, textOf, unpacked } from "../logs/json.js";
import { commandEnding } from "./tools.js";

export interface InnerCall {
  tool: string;
  args: unknown;
  result?: Result;
}

const PATCH_VERBS: Record<string, string> = { add: "Add", delete: "Delete" };

/** The call behind an item that the rollout notes as finished. */
export function callOfItem(item: Fields): InnerCall | undefined {
  const status = item.status === "completed" ? "completed" : item.status === "declined" ? "rejected" : "failed";
  if (item.type === "CommandExecution" && Array.isArray(item.command)) {
    const result = { output: textOf(item.aggregated_output), ...commandEnding(item) };
    return { tool: "exec_command", args: { cmd: item.command.at(-1), workdir: pathOf(string(item.cwd)) }, result };
  }
  if (item.type === "FileChange") {
    const changes = Object.entries(fields(item.changes)).map(([path, value]) => {
      const { type, content, unified_diff: diff } = fields(value);
      const body = textOf(diff) || textOf(content).replace(/^(?=.)/gm, type === "add" ? "+" : "-");
      return `*** ${PATCH_VERBS[String(type)] ?? "Update"} File: ${path}\n${body.trimEnd()}\n`;
    });
    const args = { input: `*** Begin Patch\n${changes.join("")}*** End Patch` };
    return { tool: "apply_patch", args, result: { status, output: textOf(item.stdout) + textOf(item.stderr) } };
  }
  if (item.type !== "McpToolCall") return undefined;
  const output = textOf(fields(item.result).content ?? fields(item.error).message);
  return { tool: `mcp__${item.server}__${item.tool}`, args: item.arguments, result: { status, output } };
}

function pathOf(url: string | undefined): string | undefined {
  try {
    return url?.startsWith("file://") ? decodeURIComponent(url.slice("file://".length)) : url;
  } catch {
    return undefined;
  }
}

const LITERAL = /\btools\.(?:exec_command\(\s*\{\s*"?cmd"?\s*:|(apply_patch)\()\s*("(?:[^"\\\n]|\\.)*")\s*[,})]/g;

/** Older rollouts note no items. There the calls are those that the script spells out. */
export function callsInScript(script: string): InnerCall[] {
  return [...script.matchAll(LITERAL)].map(([, patch, literal]) =>
    patch
      ? { tool: patch, args: { input: unpacked(literal) } }
      : { tool: "exec_command", args: { cmd: unpacked(literal) } },
  );
}

/** A script's output without the header, whose timing would make equal outputs differ. */
export function scriptResult(text: string): Result {
  const header = /^Script (completed|failed|terminated|running).*\nWall time .*\nOutput:\n+/.exec(text);
  const output = text.slice(header?.[0].length ?? 0);
  return header?.[1] === "failed" ? { output, status: "failed" } : { output };
}
