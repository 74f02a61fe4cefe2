// Compiled, never run: a user's types survive wrapping.
import { query } from "@anthropic-ai/claude-agent-sdk";
import { Agent, type tool as sdkTool, webSearchTool } from "@openai/agents";
import { generateText, isStepCount, type LanguageModel, streamText, ToolLoopAgent, tool } from "ai";
import { type AsyncGuard, CurblineRefusal, createGuard, type RunOutcome } from "curbline";
import { guardTools } from "curbline/ai";
import { guardHooks } from "curbline/claude";
import { guardMiddleware, guardOutcome } from "curbline/langchain";
import * as openai from "curbline/openai-agents";
import { createAgent } from "langchain";
import { z } from "zod";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function same<A, B>(proof: Same<A, B>): void;
declare const model: LanguageModel;
declare const stored: AsyncGuard;
const guard = createGuard();
const city = z.object({ city: z.string() });

const add = guard.wrap("add", async (a: number, b?: bigint) => ({ a, b }), { call: (a) => ({ turn: a }) });
same<Parameters<typeof add>, [a: number, b?: bigint]>(true);
same<ReturnType<typeof add>, Promise<{ a: number; b: bigint | undefined }>>(true);
same<typeof stored.wrap, typeof guard.wrap>(true);
// @ts-expect-error The arguments are still checked.
add.forModel("1");
add(1).catch((error: unknown) => error instanceof CurblineRefusal && error.verdict?.code);

const tools = { weather: tool({ inputSchema: city, execute: async () => ({ celsius: 1 }) }) };
const guarded = guardTools(stored, tools, {
  stopWhen: isStepCount(50),
  toolApproval: { weather: ({ city }) => (city.startsWith("X") ? "denied" : undefined) },
});
same<typeof guarded.tools, typeof tools>(true);
const { staticToolResults } = await generateText({ model, prompt: "", ...guarded });
same<(typeof staticToolResults)[number]["output"], { celsius: number }>(true);
streamText({ model, prompt: "", ...guarded, runtimeContext: { user: "ann" } });
new ToolLoopAgent({ model, ...guardTools(guard, tools) }).generate({
  prompt: "",
  experimental_steering: guarded.experimental_steering,
});
same<ReturnType<typeof guarded.outcome>, Promise<RunOutcome>>(true);

const contextual = { me: tool({ inputSchema: city, contextSchema: city, execute: (_, { context }) => context.city }) };
generateText({ model, prompt: "", ...guardTools(guard, contextual), toolsContext: { me: { city: "Oslo" } } });

same<typeof openai.tool, typeof sdkTool>(true);
const weather = openai.tool({ name: "weather", description: "", parameters: city, execute: ({ city }) => city.length });
const list = openai.guardTools(guard, [weather, webSearchTool()]);
same<(typeof list)[0], typeof weather>(true);
const ended = await openai.run(new Agent({ name: "", tools: list, outputType: city }), "");
same<[typeof ended.outcome, typeof ended.finalOutput], [RunOutcome, { city: string } | undefined]>(true);
(await openai.run(new Agent({ name: "", tools: list }), "", { stream: true })).toTextStream();

const agent = createAgent({ model: "", tools: [], middleware: [guardMiddleware({ policy: { preset: "strict" } })] });
(await agent.invoke({ messages: [] })).messages.at(-1)?.text;
guardOutcome(await agent.invoke({ messages: [] })) satisfies RunOutcome;

query({ prompt: "", options: { hooks: guardHooks(stored, { onVerdict: (_, { call }) => void call?.tool }) } });
