// Gemini CLI's hook events. They have no id for a call, and do not say which agent made it.

import { closeSync, openSync } from "node:fs";
import { mediaLine } from "../../kit/blocks.js";
import { withAdvice } from "../../kit/referee.js";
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
import { type Fields, fields, string, textOf } from "../logs/json.js";
import { gemini } from "./log.js";
import { isInjected, resultOf, traitsOf } from "./tools.js";

function after(input: Fields): Happening {
  const { llmContent, error } = fields(input.tool_response);
  const parts = [llmContent ?? []].flat();
  const lineOf = (part: unknown) => (typeof part === "string" ? part : (string(fields(part).text) ?? mediaLine(part)));
  const content = parts.map(lineOf).join("\n");
  // Of a call that failed, the model is sent the error's message.
  const text = error ? (string(fields(error).message) ?? content) : content;
  const result = resultOf(error ? { error: text } : { output: text });
  return {
    kind: "after",
    use: useIn(input),
    async settle(referee, admission) {
      const settled = await referee.settle(admission, result);
      // What surrounds the output stays: it marks the text as untrusted, and holds the exit code.
      return settled.changed
        ? { ...settled, response: text.replace(String(result.output), () => settled.text) }
        : settled;
    },
  };
}

function happening(input: Fields): Happening | undefined {
  switch (input.hook_event_name) {
    case "BeforeAgent":
      return { kind: "prompt", byPerson: !isInjected(textOf(input.prompt)) };
    case "BeforeTool":
      return { kind: "before", use: useIn(input) };
    case "AfterTool":
      return after(input);
    case "AfterAgent":
      return { kind: "stop", message: textOf(input.prompt_response), again: input.stop_hook_active === true };
    default:
      return undefined;
  }
}

function write(hookEventName: string, reply: Reply): object {
  const { action, message, response } = reply;
  if (hookEventName === "AfterAgent") return stopAnswer(reply);
  // The reason for an end also takes the place of a result.
  if (action === "halt") return { decision: "deny", reason: message, ...end(message) };
  if (action === "ask") return { decision: "ask", reason: message, systemMessage: message };
  if (action === "refuse") return { decision: "deny", reason: message };
  if (response === undefined) return advise(hookEventName, message);
  return { decision: "deny", reason: withAdvice(String(response), message) || "(no output)" };
}

/**
 * Without its own screen, the CLI waits for ever for the answer to a hook's question, and no event tells
 * which way it runs. It has that screen on a terminal, outside CI, unless it was given `--prompt`.
 */
async function canAsk(): Promise<boolean> {
  if (process.env.CI || process.env.GITHUB_ACTIONS) return false;
  try {
    closeSync(openSync("/dev/tty", "r"));
    // Loaded late: it would add milliseconds to the start of every hook process.
    const { execFileSync } = await import("node:child_process");
    const line = execFileSync("ps", ["-ww", "-o", "args=", "-p", String(process.ppid)], { encoding: "utf8" });
    return !/\s(-p|--prompt)[\s=]/.test(line);
  } catch {
    return false;
  }
}

export const geminiCliHooks: Protocol = {
  title: "Gemini CLI",
  log: gemini,
  sharesIds: false,
  traitsOf,
  canAsk,
  read(input) {
    const what = happening(input);
    return what && { ...originIn(input), ...what };
  },
  write,
};
