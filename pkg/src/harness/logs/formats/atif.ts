// The Agent Trajectory Interchange Format. A step is one turn, with its calls and their results.

import { fields, identifier, objects, string, textOf, timeOf, unpacked } from "../json.js";
import type { Format } from "../run.js";
import { textResult } from "../shell.js";

export const atif: Format = {
  name: "ATIF",
  owns: (entry) => "step_id" in entry && "source" in entry,
  read(steps, run) {
    for (const step of steps) {
      const nowMs = timeOf(step.timestamp);
      if (step.source === "user") run.user(textOf(step.message), { nowMs });
      if (step.source === "agent") run.turn();
      const calls = objects(step.tool_calls);
      for (const call of calls) {
        run.call(string(call.function_name), unpacked(call.arguments), { id: identifier(call.tool_call_id), nowMs });
      }
      const results = objects(fields(step.observation).results);
      for (const result of results) {
        // A terminal shows one screen after several commands: it is the last one's result.
        const screenOf = results.length === 1 ? calls.at(-1)?.tool_call_id : undefined;
        const id = identifier(result.source_call_id ?? screenOf);
        if (id !== undefined || calls.length > 0) run.result(id, textResult(textOf(result.content)));
      }
    }
  },
};
