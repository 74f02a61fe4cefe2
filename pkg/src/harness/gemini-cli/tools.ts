// What Gemini CLI's tools are, and what its words about a call mean. The hooks and the reader of
// its sessions both go by this.

import type { Result } from "curbline";
import pack from "../../../../src/engine/packs/gemini-cli.json" with { type: "json" };
import { type Fields, textOf } from "../logs/json.js";
import { traitsIn } from "../traits.js";

// A server's name may hold no underscore, says the CLI's manual.
export const traitsOf = traitsIn(pack, /^mcp_([^_]+)_/);

/** What the CLI says in the user's name, which includes a hook's reason for refusing a claim of "done". */
export const isInjected = (text: string) => /^\s*(<session_context>|\[curbline\] |System: Please continue)/.test(text);

const DENIED =
  /^(Tool execution (denied|blocked|for .* denied)|(\[Operation Cancelled\] Reason: )?User (denied|did not allow))/;
const WRAPPED = /^<untrusted_context>\n(.*)\n<\/untrusted_context>(\n\n<hook_context>.*<\/hook_context>)?\s*$/s;
/** The lines that follow a command's output. Its process group is new each time. */
const TRAILER = /(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*)+\s*$/;
const TRAILER_CHARS = 400;

/** A command that fails is still a `success`, and one that worked has no line for its exit code. */
function commandResult(text: string): Result | undefined {
  const trailer = TRAILER.exec(text.slice(-TRAILER_CHARS))?.[0];
  if (trailer === undefined) return undefined;
  const output = text.slice(0, -trailer.length);
  const code = /\nExit Code: (\d{1,9})$/m.exec(trailer)?.[1];
  if (code !== undefined) return { output, exitCode: Number(code) };
  return /\nSignal: (?!\(none\))/.test(trailer) ? { output, status: "failed" } : { output, exitCode: 0 };
}

/** `response` is what the model is sent: an `output` or an `error`. */
export function resultOf(response: Fields, status?: unknown): Result {
  const said = response.output ?? response.error;
  const text = said === undefined && Object.keys(response).length > 0 ? JSON.stringify(response) : textOf(said);
  const output = WRAPPED.exec(text)?.[1] ?? text;
  const failed = status === "error" || Boolean(response.error);
  if ((failed || status === "cancelled") && DENIED.test(output)) return { output, status: "rejected" };
  if (status === "cancelled") return { output, status };
  return commandResult(output) ?? { output, status: failed ? "failed" : "completed" };
}
