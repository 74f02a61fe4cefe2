import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createSdkMcpServer, query, tool } from "@anthropic-ai/claude-agent-sdk";
import { openGuard as open } from "curbline";
import { guardHooks } from "curbline/claude";
import { fileStore } from "curbline/stores/file";
import { z } from "zod";
import { scriptedApi } from "../../../examples/scripted/claude.mjs";

export const CLI = fileURLToPath(new URL("../../../dist/cli/main.js", import.meta.url));

/**
 * One session of the real Claude Code, resumed in a new process for each prompt. With `command` it
 * is guarded by the settings that the command prints. A script may also call the built-in tools.
 */
export async function claudeChat({ t, tools = {}, policy = {}, openGuard, options }, command = false) {
  let script;
  const named = (call) => (Object.hasOwn(tools, call.tool) ? { ...call, tool: `mcp__app__${call.tool}` } : call);
  const api = await scriptedApi((...news) => {
    const next = script(...news);
    return typeof next === "string" ? next : next.map(named);
  });
  t.after(api.close);
  const { cwd } = api.options;
  const [policyFile, stateDir] = [join(cwd, "..", "the user's policy.json"), join(cwd, "..", "state")];
  writeFileSync(policyFile, JSON.stringify(policy));
  const flags = ["--policy", policyFile, "--state-dir", stateDir, "--print-settings"];
  const settings = () => JSON.parse(execFileSync(process.execPath, [CLI, "hook", "claude-code", ...flags]));
  let session;
  return {
    cwd,
    policyFile,
    settings,
    async send(prompt, next, answer, more = {}) {
      script = next;
      const guard = await openGuard();
      const server = createSdkMcpServer({ name: "app", alwaysLoad: true, tools: Object.entries(tools).map(mcpTool) });
      const settled = {
        ...api.options,
        ...(guard && (command ? { settings: settings() } : { hooks: guardHooks(guard, options) })),
        resume: session,
        mcpServers: { app: server },
        allowedTools: ["mcp__app", "Bash", "Read", "Edit", "Write", "Agent"],
        canUseTool: async (_name, updatedInput) =>
          answer() ? { behavior: "allow", updatedInput } : { behavior: "deny", message: "No." },
        ...more,
      };
      let result;
      for await (const message of query({ prompt, options: settled })) if (message.type === "result") result = message;
      session = result.session_id;
      return (
        { completed: "done", hook_stopped: "halted", stop_hook_prevented: "halted" }[result.terminal_reason] ?? result
      );
    },
    ...(command && { inspect: async () => (await open({ store: fileStore(stateDir), runId: session })).inspect() }),
  };
}

function mcpTool([name, fn]) {
  return tool(name, name, { text: z.string() }, async (args) => {
    const value = await fn(args);
    return { content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }] };
  });
}
