import { generateText, streamText, tool } from "ai";
import { guardTools } from "curbline/ai";
import { z } from "zod";
import { scriptedModel } from "../../../examples/scripted/ai.mjs";

/** A chat as a server holds it: every request starts from JSON, with a new guard and new tools. */
export function aiChat({ tools, openGuard, options, usage }, stream = false) {
  const inputSchema = z.object({ text: z.string() });
  const plain = Object.fromEntries(
    Object.entries(tools).map(([name, execute]) => [name, tool({ inputSchema, execute })]),
  );
  let messages = [];
  let guarded;
  return {
    outcome: () => guarded.outcome(),
    async send(prompt, script, answer) {
      messages.push({ role: "user", content: prompt });
      for (;;) {
        messages = JSON.parse(JSON.stringify(messages));
        const guard = await openGuard();
        guarded = guard ? guardTools(guard, plain, options) : { tools: plain, stopWhen: () => false };
        const result = await (stream ? streamText : generateText)({
          model: scriptedModel(script, usage),
          messages,
          ...guarded,
        });
        messages.push(...(await result.responseMessages));
        const last = (await result.steps).at(-1);
        const asks = last.content.filter(({ type }) => type === "tool-approval-request");
        if (asks.length === 0) return last.finishReason === "stop" ? "done" : "halted";
        const content = asks.map(({ approvalId }) => ({
          type: "tool-approval-response",
          approvalId,
          approved: answer(),
        }));
        messages.push({ role: "tool", content });
      }
    },
  };
}
