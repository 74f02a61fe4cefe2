import { Agent, RunState, run as sdkRun } from "@openai/agents";
import { CurblineRefusal } from "curbline";
import { guardTools, run, tool } from "curbline/openai-agents";
import { z } from "zod";
import { scriptedModel } from "../../../examples/scripted/openai-agents.mjs";

/** Every run, and every resumed one, gets a new guard and a new agent. */
export function openaiChat({ tools, openGuard, options, usage }) {
  const parameters = z.object({ text: z.string() });
  const plain = Object.entries(tools).map(([name, execute]) => tool({ name, description: name, parameters, execute }));
  let outcome;
  return {
    outcome: () => outcome,
    async send(prompt, script, answer) {
      for (let saved; ; ) {
        const guard = await openGuard();
        const guarded = guard ? guardTools(guard, plain, { model: "scripted", ...options }) : plain;
        const agent = new Agent({ name: "worker", model: scriptedModel(script, usage), tools: guarded });
        const input = saved ? await RunState.fromString(agent, saved) : prompt;
        for (const ask of saved ? input.getInterruptions() : []) input[answer() ? "approve" : "reject"](ask);
        try {
          const result = await (guard ? run : sdkRun)(agent, input, { maxTurns: 100 });
          outcome = result.outcome;
          if (result.interruptions.length === 0) return "done";
          saved = result.state.toString();
        } catch (error) {
          outcome = "halted";
          if (error.error instanceof CurblineRefusal && error.error.effect === "halt") return "halted";
          throw error;
        }
      }
    },
  };
}
