// Gemini CLI's settings.

import { quoted, type Setup } from "../hooks/setup.js";
import { fields } from "../logs/json.js";

export const geminiCliSetup: Setup = {
  program: "gemini",
  folder: ".gemini",
  file: "settings.json",
  userFolder: (env) => env.GEMINI_CLI_HOME && `${env.GEMINI_CLI_HOME}/.gemini`,
  allowsComments: true,
  events: { BeforeAgent: undefined, BeforeTool: undefined, AfterTool: undefined, AfterAgent: undefined },
  before: "BeforeTool",
  switchedOff: ({ hooksConfig }) => (fields(hooksConfig).enabled === false ? "hooksConfig.enabled" : undefined),
  rootVariable: "GEMINI_PROJECT_DIR",
  node: "node",
  // A hook runs in the folder whose settings name it.
  inProject: quoted,
  hook(event, command) {
    // The CLI goes on when a hook exits with 1, as Node does if the package is not installed. Windows' shell has no `||`.
    const mustStart = event === "BeforeAgent" && process.platform !== "win32";
    return { name: "curbline", type: "command", command: mustStart ? `${command} || exit 2` : command };
  },
  next: "Gemini CLI runs a project's hooks only in a folder that you have trusted.",
};
