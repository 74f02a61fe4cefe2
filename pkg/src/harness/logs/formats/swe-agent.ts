// SWE-agent trajectories: one action and its observation a step, both as text.

import type { Result } from "curbline";
import { defined, millis, string, textOf } from "../json.js";
import type { Format } from "../run.js";

/** Its own commands. What follows them is often a file's text, which must not be read as shell. */
const COMMAND =
  /^(open|goto|scroll_up|scroll_down|create|edit|insert|append|search_dir|search_file|find_file|filemap|str_replace_editor|submit)(?:\s+|$)/;

export const sweAgent: Format = {
  name: "SWE-agent",
  owns: (entry) =>
    typeof entry.action === "string" && "observation" in entry && ("thought" in entry || "response" in entry),
  read(steps, run) {
    for (const step of steps) {
      run.turn({ text: string(step.thought) });
      const action = string(step.action)?.trim();
      if (!action) continue;
      const own = COMMAND.exec(action);
      run.call(own?.[1] ?? "bash", own ? { input: action.slice(own[0].length) } : { command: action });
      if (step.observation === undefined) continue;
      run.result(
        undefined,
        defined<Result>({ output: textOf(step.observation), durationMs: millis(step.execution_time) }),
      );
    }
  },
};
