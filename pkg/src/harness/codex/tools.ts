// What Codex's tools are, and what its words about a call mean. The hooks and the reader of its
// rollouts both go by this.

import type { Result } from "curbline";
import pack from "../../../../src/engine/packs/codex.json" with { type: "json" };
import { defined, type Fields, fields, integer } from "../logs/json.js";
import { textResult } from "../logs/shell.js";
import { traitsIn } from "../traits.js";

export const traitsOf = traitsIn(pack, /^mcp__(.+?)__/);

/** What Codex itself says in the user's name. */
export const INJECTED =
  /^\s*(<(environment_context|user_instructions|turn_aborted|subagent_notification|command_sessions|hook_prompt)\b|# AGENTS\.md)/;

const DENIED =
  /^((exec command|patch) rejected|(Command|Tool call) blocked by |approval (policy is|request)|\w+ failed.{0,400}?\bRejected\()/s;
const FAILED =
  /^(apply_patch verification failed|failed to parse function arguments|unsupported (custom tool )?call|\w+ failed: )/;

/** A result as the model reads it. Codex keeps no flag for a failure. */
export function resultOf(text: string, success?: unknown): Result {
  const result = textResult(text);
  if (/^aborted( by user|$)/.test(String(result.output))) return { ...result, status: "cancelled" };
  if (result.exitCode !== undefined) return result;
  if (DENIED.test(text)) return { ...result, status: "rejected" };
  return success === false || FAILED.test(text) ? { ...result, status: "failed" } : result;
}

/** What a rollout notes when a tool has done its work: the only trace of a call that a script made. */
export function finishedItem({ payload }: Fields): Fields {
  return fields(fields(payload).type === "item_completed" && fields(payload).item);
}

/** How a command ended. Neither a script's output nor a hook's event tells. */
export function commandEnding(item: Fields): Result {
  if (item.status === "declined") return { status: "rejected" };
  return defined<Result>({ exitCode: integer(item.exit_code) });
}
