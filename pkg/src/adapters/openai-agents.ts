// `curbline/openai-agents`: guards the function tools of the OpenAI Agents SDK, through the SDK's
// own tool guardrails and approval step.

import {
  type FunctionTool,
  type RunContext,
  tool as sdkTool,
  type Tool,
  type ToolGuardrailFunctionOutput,
  type ToolInputGuardrailData,
  type ToolOutputGuardrailData,
} from "@openai/agents";
import { type AnyGuard, redact } from "curbline";
import { adviseBlocks, areBlocks, settleBlocks } from "../kit/blocks.js";
import { nextTurn, Recent } from "../kit/memory.js";
import {
  type AdapterOptions,
  type Admission,
  checkAdapterOptions,
  Referee,
  type Settlement,
  thrown,
  withAdvice,
} from "../kit/referee.js";
import { CurblineRefusal } from "../kit/refusal.js";

/** All that the SDK lets out about a tool that threw, unless the tool has an `errorFunction`. */
const GENERIC_ERROR = "An error occurred while running the tool. Please try again.";
const ALLOW = { behavior: { type: "allow" } } as const;

/** A call between its two guardrails. */
interface Running {
  admission: Admission;
  referee: Referee;
  executed?: boolean;
  failure?: ReturnType<typeof thrown>;
}

const running = new WeakMap<RunContext, Map<string, Running>>();
const WATCHED = Symbol("curbline.watched");

/**
 * The SDK's `tool`, with the same types, except that {@link guardTools} can see what it throws.
 * The SDK's own swallows the error, so that a failure is counted but cannot be classified.
 */
export const tool = ((options: Parameters<typeof sdkTool>[0]) => {
  const endsRun = options.errorFunction === null || (options.outputSchema && !options.errorFunction);
  const execute = async (input: unknown, context?: RunContext, details?: Parameters<FunctionTool["invoke"]>[2]) => {
    const call = context && running.get(context)?.get(details?.toolCall?.callId ?? "");
    if (call) call.executed = true;
    try {
      return await options.execute(input as never, context, details);
    } catch (error) {
      if (call) call.failure = thrown(error, details?.signal);
      // No output guardrail follows these.
      if (call?.failure && (endsRun || call.failure.status === "cancelled")) {
        await call.referee.settle(call.admission, call.failure);
      }
      throw error;
    }
  };
  const name = options.name || options.execute.name;
  return Object.assign(sdkTool({ ...options, name, execute } as never), { [WATCHED]: true });
}) as unknown as typeof sdkTool;

/** What is known of one run. Nested runs share its `usage`, which is therefore its key. */
interface Run {
  ready: Promise<void> | undefined;
  requests: number;
  turn: number;
}

/**
 * Guards the function tools in a list, for one conversation. Other tools pass as they are.
 *
 * @example
 * await run(new Agent({ name, tools: guardTools(createGuard(), tools) }), prompt);
 */
export function guardTools<const Tools extends readonly Pick<Tool, "type">[]>(
  guard: AnyGuard,
  tools: Tools,
  options: AdapterOptions = {},
): { -readonly [Index in keyof Tools]: Tools[Index] } {
  checkAdapterOptions(options);
  const referee = new Referee(guard, options);
  const runs = new WeakMap<object, Run>();
  const admissions = new Recent<{ run: Run; admission: Admission }>();

  async function enter(context: RunContext): Promise<Run> {
    let run = runs.get(context.usage);
    if (!run) {
      // A run that was restored after an interruption carries the answers that it waited for.
      const resumed = Object.keys(context.toJSON().approvals).length > 0;
      run = { ready: resumed ? undefined : referee.newTask(), requests: -1, turn: 0 };
      runs.set(context.usage, run);
    }
    if (run.requests !== context.usage.requests) {
      run.requests = context.usage.requests;
      run.turn = nextTurn(guard, options.agent, run.requests);
    }
    await run.ready;
    return run;
  }

  /** The SDK answers a rejected call itself, so the guard learns of it at the next call. */
  async function reportRejections(context: RunContext): Promise<void> {
    for (const [callId, { admission }] of [...admissions]) {
      if (context.isToolApproved({ toolName: admission.call.tool, callId }) !== false) continue;
      admissions.delete(callId);
      await referee.deny(admission.call);
    }
  }

  function guardOne(inner: FunctionTool): FunctionTool {
    const { name } = inner;

    const needsApproval: FunctionTool["needsApproval"] = async (context, args, id = "") => {
      const run = await enter(context);
      await reportRejections(context);
      const admission = await referee.admit({ tool: name, args, id, turn: run.turn });
      admissions.set(id, { run, admission });
      if (admission.action === "run") return inner.needsApproval(context, args, id);
      return admission.action === "ask";
    };

    async function before({ context, toolCall }: ToolInputGuardrailData) {
      const id = toolCall.callId;
      const run = await enter(context);
      const earlier = admissions.take(id);
      const granted = context.isToolApproved({ toolName: name, callId: id });
      // Schema defaults make the arguments that `needsApproval` gets differ from the model's own.
      const call = { tool: name, args: parse(toolCall.arguments), id, turn: run.turn };
      const admission = earlier?.run === run && !granted ? earlier.admission : await referee.admit(call, granted);
      if (admission.action === "halt") {
        throw new CurblineRefusal("halt", admission.message, admission);
      }
      if (admission.action !== "run") return replace(admission.message);
      const calls = running.get(context) ?? new Map<string, Running>();
      running.set(context, calls.set(id, { admission, referee }));
      return ALLOW;
    }

    async function after({ context, toolCall, output }: ToolOutputGuardrailData) {
      const call = running.get(context)?.get(toolCall.callId);
      running.get(context)?.delete(toolCall.callId);
      if (!call) return ALLOW;
      const [settled, shown] = await settle(inner, call, output);
      if (settled.halt) throw new CurblineRefusal("halt", settled.advice, settled);
      return settled.shadow || Object.is(shown, output) ? ALLOW : replace(shown);
    }

    // The first guardrail to reject ends the list, so the guard must also follow each that does.
    const outputGuardrails = (inner.outputGuardrails ?? []).map((guardrail) => ({
      ...guardrail,
      async run(data: ToolOutputGuardrailData): Promise<ToolGuardrailFunctionOutput> {
        const answer = await guardrail.run(data);
        if (answer.behavior?.type !== "rejectContent") return answer;
        const ours = await after({ ...data, output: answer.behavior.message });
        return ours === ALLOW ? answer : { ...answer, ...ours };
      },
    }));

    return {
      ...inner,
      ...(options.approvals !== false && { needsApproval }),
      inputGuardrails: [...(inner.inputGuardrails ?? []), { type: "tool_input", name: "curbline", run: before }],
      outputGuardrails: [...outputGuardrails, { type: "tool_output", name: "curbline", run: after }],
    };
  }

  return tools.map((item) => (item.type === "function" ? guardOne(item as FunctionTool) : item)) as never;
}

/** Records a call's end, and gives what the model is shown. */
async function settle(
  inner: FunctionTool,
  { referee, admission, failure, executed }: Running,
  output: unknown,
): Promise<[Settlement, unknown]> {
  const generic = output === GENERIC_ERROR || output === `Tool '${inner.name}' timed out after ${inner.timeoutMs}ms.`;
  if (failure || generic) {
    const unparsed = WATCHED in inner && !executed;
    const error = unparsed ? "invalid arguments: they do not match the tool's schema" : output;
    const settled = await referee.settle(admission, failure ?? thrown(error));
    if (generic) return [settled, withAdvice(settled.text, settled.advice)];
    // An `errorFunction` chose these words, perhaps to keep the error from the model.
    if (typeof output === "string") return [settled, withAdvice(redact(output), settled.advice)];
    return [settled, JSON.parse(redact(JSON.stringify(output) ?? "null"))];
  }
  const result = referee.returned(admission.call, output);
  const blocks = Array.isArray(output) ? output : [output];
  if (!inner.outputSchema && areBlocks(blocks)) {
    const settled = await settleBlocks(referee, admission, blocks, result);
    const same = !settled.changed && !settled.advice;
    return [settled, same ? output : adviseBlocks(settled.blocks, settled.advice)];
  }
  const settled = await referee.settle(admission, result);
  // An output schema leaves no room for advice.
  const advised = settled.advice && !inner.outputSchema;
  return [settled, advised ? withAdvice(settled.text, settled.advice) : settled.output];
}

/** The SDK puts the message in the output's place as it is, whatever its type. */
function replace(output: unknown): ToolGuardrailFunctionOutput {
  return { behavior: { type: "rejectContent", message: output as string } };
}

function parse(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}
