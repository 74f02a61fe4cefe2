// `curbline/claude`: hooks for the Claude Agent SDK.

import type { HookCallback, HookCallbackMatcher } from "@anthropic-ai/claude-agent-sdk";
import type { AnyGuard } from "curbline";
import { answer, blocked, EVENTS } from "../harness/claude-code/events.js";
import type { Notebook } from "../harness/claude-code/notes.js";
import { Recent } from "../kit/memory.js";
import { type AdapterOptions, checkAdapterOptions, checkGuard } from "../kit/referee.js";

/** The value for the `hooks` option of `query`. Push matchers of your own onto its lists. */
export type GuardedHooks = Record<(typeof EVENTS)[number], HookCallbackMatcher[]>;

/**
 * Guards every tool of one session, its sub-agents' too, and checks its claim of "done".
 *
 * @example
 * query({ prompt, options: { hooks: guardHooks(createGuard()) } });
 */
export function guardHooks(guard: AnyGuard, options: AdapterOptions = {}): GuardedHooks {
  checkGuard(guard);
  checkAdapterOptions(options);
  const pages = new Recent<string[]>();
  const notebook: Notebook = {
    read: (agent) => pages.get(agent) ?? [],
    append: (agent, line) => void pages.set(agent, [...notebook.read(agent), line]),
    reset: (agent, line) => void pages.set(agent, [line]),
  };
  const hook: HookCallback = (input) => answer(guard, notebook, input, options).catch((cause) => blocked(input, cause));
  // The callback never throws, but it can time out.
  const matchers = (): HookCallbackMatcher[] => [{ hooks: [hook], onFailure: "block" }];
  return Object.fromEntries(EVENTS.map((event) => [event, matchers()])) as GuardedHooks;
}
