// Claude Code's settings. Before 2.1.101, one event that it does not know makes it drop the whole file.

import { expanded, type Setup } from "../hooks/setup.js";

/** The marks of a batch with a call that Claude Code's own checks, or the guard, kept from running. */
export const TURNED_DOWN = ["<tool_use_error>", "[curbline]"];

export const claudeCodeSetup: Setup = {
  program: "claude",
  folder: ".claude",
  file: "settings.json",
  userFolder: (env) => env.CLAUDE_CONFIG_DIR,
  allowsComments: false,
  events: {
    UserPromptSubmit: undefined,
    PreToolUse: undefined,
    PreSkillShellCommand: "2.1.334",
    PostToolUse: undefined,
    PostToolUseFailure: "2.1.0",
    PostToolBatch: "2.1.118",
    SubagentStop: undefined,
    Stop: undefined,
    SessionEnd: undefined,
  },
  before: "PreToolUse",
  switchedOff: ({ disableAllHooks }) => (disableAllHooks === true ? "disableAllHooks" : undefined),
  rootVariable: "CLAUDE_PROJECT_DIR",
  // An app that was started from a desktop may have no `node` on its path.
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the shell expands it
  node: '"${CURBLINE_NODE:-node}"',
  // A hook runs wherever the model has changed directory to.
  inProject: (path) => expanded("$CLAUDE_PROJECT_DIR", path),
  hook(event, command) {
    // A call that ran has had its two processes, and its batch is not worth a third.
    const ifTurnedDown = `e=$(cat); case $e in ${TURNED_DOWN.map((mark) => `*'${mark}'*`).join("|")}) printf %s "$e" | ${command};; esac`;
    return { type: "command", command: event === "PostToolBatch" ? ifTurnedDown : command, onFailure: "block" };
  },
};
