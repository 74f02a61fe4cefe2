// What one coding agent's hooks must be translated to and from. All else is shared.

import type { Result } from "curbline";
import type { Admission, Referee, Settlement } from "../../kit/referee.js";
import { type Fields, string } from "../logs/json.js";
import type { Format } from "../logs/run.js";
import type { Traits } from "../traits.js";
import type { Transcript } from "./transcript.js";

/** A tool call. */
export interface Use {
  tool: string;
  args: unknown;
  /** Absent where the agent gives its hooks none. */
  id?: string | undefined;
}

/** `response` must replace the agent's own. */
export type Settled = Settlement & { response?: unknown };

export type Happening =
  /** `byPerson` is false for what the agent says in the user's name. */
  | { kind: "prompt"; byPerson: boolean }
  /** With `alone`, no result will follow and nobody can be asked. */
  | { kind: "before"; use: Use; alone?: boolean }
  | { kind: "after"; use: Use; settle(referee: Referee, admission: Admission, log: Transcript): Promise<Settled> }
  /** A turn's calls have all ended. `result` is what a call came to if no `after` told of it. A `routine` batch shows that every turn will end with one. */
  | { kind: "batch"; uses: (Use & { result: Result })[]; routine: boolean }
  /** With `waiting`, the agent only pauses. With `again`, a hook has already sent it back. */
  | { kind: "stop"; message: string; waiting?: boolean; again: boolean }
  /** The session is over. */
  | { kind: "end" };

export type HookEvent = Happening & {
  session: string;
  /** Absent for the main agent. */
  subagent?: string | undefined;
  cwd?: string | undefined;
  /** The path of this agent's log. */
  transcript?: string | undefined;
};

export interface Reply {
  /** To refuse a stop is to send the model back to work. */
  action: "pass" | "ask" | "refuse" | "halt";
  /** For the model, or "". */
  message: string;
  /** What the model must see instead of the call's result. */
  response?: unknown;
  /** For the person alone. */
  notice?: string | undefined;
}

export interface Protocol {
  /** The agent's name, as people write it. */
  title: string;
  log: Format;
  /** Whether its hooks know a call by the id that its log gives. */
  sharesIds: boolean;
  /** The session that first logged an entry, which a fork copies. */
  originOf?(entry: Fields): string | undefined;
  traitsOf(tool: string): Traits | undefined;
  /** Whether a person can be asked about a call. */
  canAsk(): boolean | Promise<boolean>;
  /** Undefined for an event that these hooks have no use for. Throws if a field is missing. */
  read(input: Fields): HookEvent | undefined;
  /** What the hook prints. */
  write(eventName: string, reply: Reply): object;
}

export function required(input: Fields, field: string): string {
  const value = string(input[field]);
  if (value === undefined) throw new Error(`the \`${input.hook_event_name}\` event has no \`${field}\``);
  return value;
}

/** The fields that the three agents name alike. */
export function originIn(input: Fields): Omit<HookEvent, "kind"> {
  return {
    session: required(input, "session_id"),
    subagent: string(input.agent_id),
    cwd: string(input.cwd),
    transcript: string(input.agent_transcript_path ?? input.transcript_path),
  };
}

export function useIn(input: Fields): Use {
  return { tool: required(input, "tool_name"), args: input.tool_input, id: string(input.tool_use_id) };
}

/** The answer that ends the run. */
export const end = (stopReason: string) => ({ continue: false, stopReason });

/** The answer that adds to what the model reads, if there is anything to add. */
export function advise(hookEventName: string, additionalContext: string): object {
  return additionalContext ? { hookSpecificOutput: { hookEventName, additionalContext } } : {};
}

/** The answer to a claim of "done". */
export function stopAnswer({ action, message }: Reply): object {
  if (action === "halt") return end(message);
  if (action === "refuse") return { decision: "block", reason: message };
  return message ? { systemMessage: message } : {};
}
