// Claude Code's hook events, translated. The Agent SDK's callbacks and the command hook get the same
// JSON and give the same JSON, so both are this.

import type {
  HookInput,
  PostToolBatchHookInput,
  PostToolUseFailureHookInput,
  PostToolUseHookInput,
  PreToolUseHookInput,
  StopHookInput,
  SyncHookJSONOutput,
} from "@anthropic-ai/claude-agent-sdk";
import type { AnyGuard, Call } from "curbline";
import { type AdapterOptions, type Admission, Referee, say, sayBroken } from "../../kit/referee.js";
import { type Notebook, Notes } from "./notes.js";
import { settleResponse } from "./responses.js";
import { failureOf, traitsOf } from "./tools.js";

/** The events to listen to. */
export const EVENTS = [
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "PostToolBatch",
  "Stop",
] as const;

type Output = SyncHookJSONOutput;
type ToolUse = Pick<PreToolUseHookInput, "tool_name" | "tool_input" | "tool_use_id">;

/** Answers one event. It rejects only when the notebook or the guard fails; see {@link blocked}. */
export async function answer(
  guard: AnyGuard,
  notebook: Notebook,
  input: HookInput,
  options: AdapterOptions = {},
): Promise<Output> {
  const subagent = input.agent_id;
  const agent = subagent ?? options.agent;
  const hooks = new Hooks(new Referee(guard, { ...options, agent }), new Notes(notebook, subagent ?? ""));
  switch (input.hook_event_name) {
    case "UserPromptSubmit":
      // A notification is not the user speaking.
      if (input.source === "system" || input.source === "poll_event") return {};
      await guard.control({ type: "new_task", agent });
      hooks.notes.endTurn();
      return {};
    case "PreToolUse":
      return hooks.before(input);
    case "PostToolUse":
    case "PostToolUseFailure":
      return hooks.after(input);
    case "PostToolBatch":
      return hooks.batch(input);
    case "Stop":
      return hooks.stop(guard, input);
    default:
      return {};
  }
}

/** The answer when the guard gave none. Claude Code would let the action through. */
export function blocked(input: HookInput, cause: unknown): Output {
  const reason = sayBroken(cause);
  switch (input.hook_event_name) {
    case "UserPromptSubmit":
      return { decision: "block", reason };
    case "PreToolUse":
      return { ...permission("deny", reason), ...end(reason) };
    default:
      // To block a Stop is to keep the model going, on tools that are all blocked.
      return end(reason);
  }
}

class Hooks {
  constructor(
    readonly referee: Referee,
    readonly notes: Notes,
  ) {}

  async before(input: PreToolUseHookInput): Promise<Output> {
    const { action, message, verdict } = await this.referee.admit(this.#call(input));
    this.notes.mark(input.tool_use_id, action === "run" ? "decided" : action === "ask" ? "asked" : "refused");
    switch (action) {
      // `allow` would skip the user's own permission rules.
      case "run":
        if (verdict && message) this.notes.warn(input.tool_use_id, verdict);
        return {};
      case "ask":
        return permission("ask", message);
      case "refuse":
        return permission("deny", message);
      case "halt":
        return { ...permission("deny", message), ...end(message) };
    }
  }

  async after(input: PostToolUseHookInput | PostToolUseFailureHookInput): Promise<Output> {
    const id = input.tool_use_id;
    const call = this.referee.complete(this.#call(input));
    // The call ran, so the person said yes.
    if (this.notes.markOf(id) === "asked") await this.referee.admit(call, true);
    const verdict = this.notes.warningOf(id);
    const admission: Admission = { action: "run", call, verdict, message: verdict ? say(verdict) : "" };
    const durationMs = input.duration_ms;
    const settled: Awaited<ReturnType<typeof settleResponse>> =
      input.hook_event_name === "PostToolUse"
        ? await settleResponse(this.referee, admission, input.tool_response, { durationMs })
        : await this.referee.settle(admission, {
            ...failureOf(String(input.error), { interrupted: input.is_interrupt === true }),
            durationMs,
          });
    this.notes.mark(id, "recorded");
    const { advice, response, halt } = settled;
    if (!advice && response === undefined) return {};
    const hookSpecificOutput = {
      hookEventName: input.hook_event_name,
      ...(advice && { additionalContext: advice }),
      ...(response !== undefined && { updatedToolOutput: response }),
    };
    return { hookSpecificOutput, ...(halt && end(advice)) };
  }

  async batch(input: PostToolBatchHookInput): Promise<Output> {
    const advice = new Set<string>();
    let halt = "";
    for (const use of input.tool_calls ?? []) {
      const mark = this.notes.markOf(use.tool_use_id);
      if (mark === "asked") await this.referee.deny(this.#call(use));
      // No other hook hears of a call that Claude Code rejects, such as an edit whose text is not in the file.
      const error = /^<tool_use_error>(.*)<\/tool_use_error>/s.exec(String(use.tool_response))?.[1];
      if (mark !== undefined || error === undefined) continue;
      const admission = await this.referee.admit(this.#call(use));
      const outcome =
        admission.action === "run"
          ? await this.referee.settle(admission, failureOf(error))
          : { advice: admission.message, halt: admission.action === "halt" };
      if (outcome.halt) halt = outcome.advice;
      if (outcome.advice) advice.add(outcome.advice);
    }
    this.notes.endTurn();
    if (halt) return end(halt);
    if (advice.size === 0) return {};
    return { hookSpecificOutput: { hookEventName: "PostToolBatch", additionalContext: [...advice].join("\n") } };
  }

  async stop(guard: AnyGuard, { last_assistant_message = "" }: StopHookInput): Promise<Output> {
    const { verdict } = await guard.checkStop({ last_assistant_message });
    this.referee.report(verdict, { phase: "stop" });
    switch (verdict.effect) {
      case "allow":
        return {};
      case "refuse":
        return { decision: "block", reason: say(verdict) };
      case "warn":
      case "ask":
        return { systemMessage: say(verdict) };
      case "halt":
        return end(say(verdict));
    }
  }

  #call({ tool_name: tool, tool_input: args, tool_use_id: id }: ToolUse): Call {
    return { tool, args, id, turn: this.notes.turnOf(id), traits: traitsOf(tool) };
  }
}

function permission(permissionDecision: "ask" | "deny", permissionDecisionReason: string): Output {
  return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason } };
}

function end(stopReason: string): Output {
  return { continue: false, stopReason };
}
