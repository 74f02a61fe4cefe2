// The coding agents, by the names that the command knows them by.

import { claudeCodeHooks } from "./claude-code/hooks.js";
import { claudeCodeSetup } from "./claude-code/setup.js";
import { codexHooks } from "./codex/hooks.js";
import { codexSetup } from "./codex/setup.js";
import { geminiCliHooks } from "./gemini-cli/hooks.js";
import { geminiCliSetup } from "./gemini-cli/setup.js";
import type { Protocol } from "./hooks/protocol.js";
import type { Setup } from "./hooks/setup.js";

export interface CodingAgent {
  name: string;
  protocol: Protocol;
  setup: Setup;
}

export const AGENTS: readonly CodingAgent[] = [
  { name: "claude-code", protocol: claudeCodeHooks, setup: claudeCodeSetup },
  { name: "codex", protocol: codexHooks, setup: codexSetup },
  { name: "gemini-cli", protocol: geminiCliHooks, setup: geminiCliSetup },
];
