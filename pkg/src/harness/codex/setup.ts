// Codex's hooks file.

import { expanded, quoted, type Setup } from "../hooks/setup.js";

export const codexSetup: Setup = {
  program: "codex",
  folder: ".codex",
  file: "hooks.json",
  userFolder: (env) => env.CODEX_HOME,
  allowsComments: false,
  events: {
    UserPromptSubmit: undefined,
    PreToolUse: undefined,
    PostToolUse: undefined,
    SubagentStop: undefined,
    Stop: undefined,
  },
  before: "PreToolUse",
  node: "node",
  // A hook runs where Codex was started, which in a repository may be below the project.
  inProject: (path, inRepository) =>
    inRepository === undefined ? quoted(path) : expanded("$(git rev-parse --show-toplevel)", inRepository + path),
  // To block a stop is to keep the model going.
  hook: (event, command) => ({ type: "command", command, ...(!event.endsWith("Stop") && { onFailure: "block" }) }),
  next: "Codex runs no hook until you have trusted it: start `codex`, and enter /hooks.",
};
