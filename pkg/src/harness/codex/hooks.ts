// Codex's hook events. They look like Claude Code's, but Codex takes an answer that it does not
// support for a failure of the hook: it cannot ask, and no hook can end a turn.

import { withAdvice } from "../../kit/referee.js";
import { advise, type Happening, originIn, type Protocol, type Reply, stopAnswer, useIn } from "../hooks/protocol.js";
import { type Fields, textOf } from "../logs/json.js";
import { codex } from "./log.js";
import { commandEnding, finishedItem, INJECTED, resultOf, traitsOf } from "./tools.js";

/** Codex notes a command's end just before it runs the hook, but from another task. */
const EXIT_PATIENCE_MS = 100;

/** The model is the only one who can end a turn. */
const GIVE_UP = "Every further call will be refused. End your turn now, and tell the user why.";

function after(input: Fields): Happening {
  const use = useIn(input);
  const given = input.tool_response;
  return {
    kind: "after",
    use,
    async settle(referee, admission, transcript) {
      const itemOf = () => transcript.entries.map(finishedItem).findLast((item) => item.id === use.id);
      // A command's output comes bare, and only the rollout has its exit code.
      const isCommand = use.tool === "Bash";
      if (isCommand && transcript.entries.length > 0)
        await transcript.waitFor(() => itemOf() !== undefined, EXIT_PATIENCE_MS);
      const ending = isCommand ? commandEnding(itemOf() ?? {}) : {};
      const result = typeof given === "string" && !isCommand ? resultOf(given) : { output: given, ...ending };
      const settled = await referee.settle(admission, result);
      const exit = result.exitCode ? `Process exited with code ${result.exitCode}\n` : "";
      return settled.changed ? { ...settled, response: exit + settled.text } : settled;
    },
  };
}

function happening(input: Fields): Happening | undefined {
  switch (input.hook_event_name) {
    case "UserPromptSubmit":
      return { kind: "prompt", byPerson: !INJECTED.test(textOf(input.prompt)) };
    case "PreToolUse":
      return { kind: "before", use: useIn(input) };
    case "PostToolUse":
      return after(input);
    case "Stop":
    case "SubagentStop":
      return { kind: "stop", message: textOf(input.last_assistant_message), again: input.stop_hook_active === true };
    default:
      return undefined;
  }
}

function write(hookEventName: string, reply: Reply): object {
  const { action, response } = reply;
  const message = action === "halt" ? `${reply.message}\n${GIVE_UP}` : reply.message;
  const shown = action === "halt" && { systemMessage: reply.message };
  switch (hookEventName) {
    case "UserPromptSubmit":
      return action === "halt" ? { decision: "block", reason: reply.message } : {};
    case "PreToolUse":
      if (action === "pass") return {};
      return {
        hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason: message },
        ...shown,
      };
    case "PostToolUse":
      if (response === undefined) return { ...advise(hookEventName, message), ...shown };
      // The reason takes the place of the result, and must not be empty.
      return { decision: "block", reason: withAdvice(String(response), message) || "(no output)", ...shown };
    default:
      return stopAnswer(reply);
  }
}

export const codexHooks: Protocol = {
  title: "Codex",
  log: codex,
  sharesIds: true,
  traitsOf,
  canAsk: () => false,
  read(input) {
    const what = happening(input);
    return what && { ...originIn(input), ...what };
  },
  write,
};
