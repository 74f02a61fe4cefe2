// The Agent Trajectory Interchange Format. A step is one turn, with its calls and their results.
// A result may point to a sub-agent's trajectory, in the same document or in a file of its own.

import { type Fields, fields, identifier, objects, proseOf, string, textOf, timeOf, unpacked } from "../json.js";
import { type Format, MissingPart, type RunBuilder, type Source } from "../run.js";
import { textResult } from "../shell.js";
import { usageOf } from "../usage.js";

function readSteps(steps: Fields[], run: RunBuilder, source: Source, followed: Set<string>, agent?: string): void {
  for (const step of steps) {
    // These were another trajectory's steps, and are here as context.
    if (step.is_copied_context === true) continue;
    const nowMs = timeOf(step.timestamp);
    if (step.source === "user") run.user(textOf(step.message), { nowMs, agent });
    if (step.source === "agent") run.turn({ text: proseOf(step.message), usage: usageOf(step.metrics), nowMs, agent });
    const calls = objects(step.tool_calls);
    for (const call of calls) {
      run.call(string(call.function_name), unpacked(call.arguments), {
        id: identifier(call.tool_call_id),
        nowMs,
        agent,
      });
    }
    const results = objects(fields(step.observation).results);
    for (const result of results) {
      // A terminal shows one screen after several commands: it is the last one's result.
      const screenOf = results.length === 1 ? calls.at(-1)?.tool_call_id : undefined;
      const id = identifier(result.source_call_id ?? screenOf);
      if (id !== undefined || calls.length > 0) run.result(id, textResult(textOf(result.content)));
    }
    for (const ref of results.flatMap((result) => objects(result.subagent_trajectory_ref))) {
      const name = string(ref.trajectory_id) ?? string(ref.trajectory_path);
      if (name === undefined || followed.has(name)) continue;
      const document = subagentOf(ref, source);
      if (document) readSteps(objects(document.steps), run, { ...source, document }, followed.add(name), name);
    }
  }
}

function subagentOf(ref: Fields, { document, open }: Source): Fields | undefined {
  const isNamed = (each: Fields) => ref.trajectory_id !== undefined && each.trajectory_id === ref.trajectory_id;
  const embedded = objects(document.subagent_trajectories).find(isNamed);
  const path = string(ref.trajectory_path);
  if (embedded || path === undefined || open === undefined) return embedded;
  try {
    const found = open(path);
    return found === undefined ? undefined : fields(found);
  } catch (error) {
    throw new MissingPart(`the sub-agent's trajectory \`${path.slice(0, 200)}\`: ${(error as Error).message}`);
  }
}

export const atif: Format = {
  name: "ATIF",
  owns: (entry) => "step_id" in entry && "source" in entry,
  read: (steps, run, source = { document: {} }) => readSteps(steps, run, source, new Set()),
};
