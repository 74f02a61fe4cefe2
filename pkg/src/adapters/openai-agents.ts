// `curbline/openai-agents`: guards the tools of the OpenAI Agents SDK.

import {
  attachClientToolSearchExecutor,
  type FunctionTool,
  getClientToolSearchExecutor,
  type HostedTool,
  type Tool,
} from "@openai/agents";
import { type AnyGuard, CurblineError } from "curbline";
import { checkAdapterOptions } from "../kit/referee.js";
import { guardComputer } from "./openai-agents/computer.js";
import { guardFunction } from "./openai-agents/function-tool.js";
import { guardPatch, guardShell } from "./openai-agents/local-tools.js";
import { SESSION } from "./openai-agents/run.js";
import { type GuardToolsOptions, Session } from "./openai-agents/session.js";

export { tool } from "./openai-agents/function-tool.js";
export { run } from "./openai-agents/run.js";
export type { GuardToolsOptions };

/**
 * Guards every tool in a list that runs locally, for one conversation. Hosted tools pass as they are.
 *
 * @throws {CurblineError} for a kind of tool that it does not know.
 * @example
 * await run(new Agent({ name, tools: guardTools(createGuard(), tools) }), prompt);
 */
export function guardTools<const Tools extends readonly Pick<Tool, "type">[]>(
  guard: AnyGuard,
  tools: Tools,
  options: GuardToolsOptions = {},
): { -readonly [Index in keyof Tools]: Tools[Index] } {
  checkAdapterOptions(options, "model");
  const session = new Session(guard, options);
  return tools.map((tool) => guardAny(session, tool as Tool)) as never;
}

function guardAny(session: Session, tool: Tool): Tool {
  const guarded = guardByKind(session, tool);
  return guarded === tool ? tool : Object.assign(guarded, { [SESSION]: session });
}

function guardByKind(session: Session, tool: Tool): Tool {
  switch (tool.type) {
    case "function":
      return guardFunction(session, tool as FunctionTool);
    case "shell":
      return tool.shell ? guardShell(session, tool, tool.shell) : tool;
    case "apply_patch":
      return guardPatch(session, tool);
    case "computer":
      return guardComputer(session, tool);
    case "hosted_tool":
      return guardSearch(session, tool);
    default:
      throw new CurblineError({
        code: "invalid_value",
        message: `a tool of the type \`${(tool as Tool).type}\` cannot be guarded`,
        path: "tools",
        help: "to run it unguarded, give it to the agent beside the guarded tools",
      });
  }
}

/** A tool search that runs locally may bring tools that were in no list. */
function guardSearch(session: Session, tool: HostedTool): HostedTool {
  const search = getClientToolSearchExecutor(tool);
  if (!search) return tool;
  // The SDK rejects a second tool of one name unless it is the same object.
  const known = new WeakMap<Tool, Tool>();
  return attachClientToolSearchExecutor({ ...tool }, async (request) =>
    [(await search(request)) ?? []].flat().map((found) => {
      const guarded = SESSION in found ? found : (known.get(found) ?? guardAny(session, found));
      known.set(found, guarded);
      return guarded;
    }),
  );
}
