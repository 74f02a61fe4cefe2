// Claude Code's hook events. The Agent SDK's callbacks and the command hook get the same JSON and
// give the same JSON, so both are this.

import {
  advise,
  end,
  type Happening,
  originIn,
  type Protocol,
  type Reply,
  stopAnswer,
  useIn,
} from "../hooks/protocol.js";
import { type Fields, fields, objects, string, textOf } from "../logs/json.js";
import { claudeCode } from "./log.js";
import { settleResponse } from "./responses.js";
import { TURNED_DOWN } from "./setup.js";
import { failureOf, INJECTED, traitsOf } from "./tools.js";

function happening(input: Fields): Happening | undefined {
  const took = typeof input.duration_ms === "number" ? { durationMs: input.duration_ms } : {};
  switch (input.hook_event_name) {
    case "UserPromptSubmit": {
      // Not every version gives the `source`.
      const isMachine =
        input.source === "system" || input.source === "poll_event" || INJECTED.test(textOf(input.prompt));
      return { kind: "prompt", byPerson: !isMachine };
    }
    case "PreToolUse":
      return { kind: "before", use: useIn(input) };
    case "PreSkillShellCommand":
      return { kind: "before", use: useIn(input), alone: true };
    case "PostToolUse":
      return {
        kind: "after",
        use: useIn(input),
        settle: (referee, admission) => settleResponse(referee, admission, input.tool_response, took),
      };
    case "PostToolUseFailure": {
      const result = { ...failureOf(textOf(input.error), { interrupted: input.is_interrupt === true }), ...took };
      return { kind: "after", use: useIn(input), settle: (referee, admission) => referee.settle(admission, result) };
    }
    case "PostToolBatch": {
      const uses = objects(input.tool_calls).map((call) => {
        // A call that had no hook after it either failed Claude Code's own checks, or was denied.
        const text = textOf(call.tool_response);
        return {
          ...useIn({ ...call, hook_event_name: "PostToolBatch" }),
          result: failureOf(text, { denied: !text.startsWith("<tool_use_error>") }),
        };
      });
      const text = JSON.stringify(input);
      return { kind: "batch", uses, routine: !TURNED_DOWN.some((mark) => text.includes(mark)) };
    }
    case "Stop":
    case "SubagentStop": {
      // A sub-agent is itself one of the session's background tasks.
      const waiting = input.hook_event_name === "Stop" && objects(input.background_tasks).length > 0;
      return {
        kind: "stop",
        message: textOf(input.last_assistant_message),
        waiting,
        again: input.stop_hook_active === true,
      };
    }
    case "SessionEnd":
      return { kind: "end" };
    default:
      return undefined;
  }
}

function write(hookEventName: string, reply: Reply): object {
  const { action, message, response } = reply;
  const halt = action === "halt" && end(message);
  switch (hookEventName) {
    case "UserPromptSubmit":
      return halt ? { decision: "block", reason: message } : {};
    case "PreToolUse":
    case "PreSkillShellCommand": {
      // `allow` would skip the user's own permission rules.
      if (action === "pass") return {};
      const permissionDecision = action === "ask" ? "ask" : "deny";
      return { hookSpecificOutput: { hookEventName, permissionDecision, permissionDecisionReason: message }, ...halt };
    }
    case "PostToolUse":
    case "PostToolUseFailure": {
      if (response === undefined) return { ...advise(hookEventName, message), ...halt };
      const advice = message && { additionalContext: message };
      return { hookSpecificOutput: { hookEventName, ...advice, updatedToolOutput: response }, ...halt };
    }
    case "PostToolBatch":
      return halt || advise(hookEventName, message);
    default:
      return stopAnswer(reply);
  }
}

export const claudeCodeHooks: Protocol = {
  title: "Claude Code",
  log: claudeCode,
  sharesIds: true,
  originOf: (entry) => string(fields(entry.forkedFrom).sessionId ?? entry.requestSessionId),
  traitsOf,
  // Where nobody is at hand, Claude Code denies the call itself.
  canAsk: () => true,
  read(input) {
    const what = happening(input);
    if (what === undefined) return undefined;
    const origin = originIn(input);
    // A sub-agent's events name the session's transcript, and its own lies in a folder beside that.
    const own = (path: string) =>
      `${path.replace(/\.jsonl$/, "")}/subagents/agent-${origin.subagent?.replace(/[^\w-]/g, "_")}.jsonl`;
    const isBorrowed = origin.subagent !== undefined && input.agent_transcript_path === undefined;
    return {
      ...origin,
      ...what,
      transcript: isBorrowed && origin.transcript ? own(origin.transcript) : origin.transcript,
    };
  },
  write,
};
