// A provider defines some tools that run locally all the same, and gives their input its own shape.

import type { Tool } from "ai";
import type { Result } from "curbline";
import {
  type PatchOperation,
  patchArgs,
  type ShellAction,
  type ShellOutput,
  shellArgs,
  shellEnding,
} from "../../kit/openai-tools.js";

/** The arguments as the engine should see them. */
export function argsOf(tool: Tool | undefined, input: unknown): unknown {
  switch (tool?.type === "provider" && tool.id) {
    case "openai.shell":
      return shellArgs((input as { action: ShellAction }).action);
    case "openai.local_shell":
      return (input as { action: { command: string[] } }).action;
    case "openai.apply_patch":
      return patchArgs((input as { operation: PatchOperation }).operation);
    default:
      return input;
  }
}

/** What a returned value says of how its call ended, where a view of it may not. */
export function endingOf(tool: Tool, value: unknown): Omit<Result, "output"> {
  const { isError, output } = (value ?? {}) as { isError?: unknown; output?: unknown };
  // An MCP tool reports a failure in its result.
  if (isError === true) return { status: "failed" };
  const isShell = tool.type === "provider" && tool.id === "openai.shell" && Array.isArray(output);
  return isShell ? shellEnding(output as ShellOutput[]) : {};
}
