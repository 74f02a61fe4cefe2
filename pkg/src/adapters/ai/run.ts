// The AI SDK asks about a call up to twice (approval, then execution) and never names the step that
// it belongs to. This gives each step one turn and each call one decision.

import type { ModelMessage, StepResult, ToolSet } from "ai";
import type { AnyGuard, Call } from "curbline";
import { nextTurn } from "../../kit/memory.js";
import { type AdapterOptions, type Admission, Referee, thrown } from "../../kit/referee.js";
import { readHistory } from "./history.js";

interface Step {
  turn: number;
  granted: Set<string>;
}

/** One guard's view of the SDK's loop. */
export class Run {
  readonly referee: Referee;
  /** A verdict was `halt`, and `stopWhen` has not yet seen it. */
  halted = false;
  readonly #guard: AnyGuard;
  readonly #agent: string | undefined;
  readonly #tools: ToolSet;
  /** All calls of a step are handed the same array of messages. */
  readonly #steps = new WeakMap<readonly ModelMessage[], Promise<Step>>();
  readonly #admissions = new WeakMap<readonly ModelMessage[], Map<string, Admission>>();
  #prompt: string | undefined;
  /** The current step's turn, or 0 while it has none. */
  #turn = 0;
  /** The steps of the run that last went on. The SDK adds the final answer to that very list. */
  #going: { steps: unknown[]; count: number } | undefined;
  /** The runs, by their lists of steps, for which it is settled whether they began a task. */
  readonly #entered = new WeakSet<unknown[]>();

  constructor(guard: AnyGuard, tools: ToolSet, options: AdapterOptions) {
    this.referee = new Referee(guard, options);
    this.#guard = guard;
    this.#agent = options.agent;
    this.#tools = tools;
  }

  /** The decision that the approval step made on a call, if it did. Each is given out once. */
  take({ tool, args, id = "" }: Call, messages: readonly ModelMessage[]): Admission | undefined {
    const admission = this.#admissions.get(messages)?.get(id);
    if (admission?.call.tool !== tool || admission.call.args !== args) return undefined;
    this.#admissions.get(messages)?.delete(id);
    return admission;
  }

  /** Decides on a call in the approval step, and keeps the decision for `take`. */
  async preview(call: Call, messages: readonly ModelMessage[]): Promise<Admission> {
    const admission = await this.admit(call, messages);
    const admissions = this.#admissions.get(messages) ?? new Map<string, Admission>();
    this.#admissions.set(messages, admissions.set(call.id ?? "", admission));
    return admission;
  }

  async admit(call: Call, messages: readonly ModelMessage[]): Promise<Admission> {
    const { turn, granted } = await this.enter(messages);
    const admission = await this.referee.admit({ ...call, turn }, granted.delete(call.id ?? "") || undefined);
    this.halted ||= admission.action === "halt";
    return admission;
  }

  /** Notes that a step has a call of a guarded tool. */
  enter(messages: readonly ModelMessage[]): Promise<Step> {
    const opening = this.#steps.get(messages) ?? this.#open(messages);
    this.#steps.set(messages, opening);
    return opening;
  }

  /** Whether the run ends after these steps. `otherwise` is the user's own condition. */
  async ends(steps: StepResult<ToolSet>[], otherwise: () => Promise<boolean>): Promise<boolean> {
    if (this.#turn) this.#entered.add(steps);
    await this.#recordInvalid(steps);
    const { halted } = this;
    this.halted = false;
    this.#turn = 0;
    const ends = halted || (await otherwise());
    this.#going = ends ? undefined : { steps, count: steps.length };
    return ends;
  }

  async #open(messages: readonly ModelMessage[]): Promise<Step> {
    const { prompt, calls, answers, granted, replies } = readHistory(messages);
    const words = JSON.stringify(prompt?.content);
    // `prepareStep` may repeat a reminder as the user, or prune the calls that followed the prompt.
    const repeated = this.#going && this.#going.steps.length === this.#going.count && words === this.#prompt;
    const begun = calls.some((call) => !call.providerExecuted && Object.hasOwn(this.#tools, call.toolName));
    this.#prompt = words;
    if (prompt && !begun && !repeated) {
      this.halted = false;
      await this.referee.newTask();
    }
    const turn = nextTurn(this.#guard, this.#agent, replies + 1);
    this.#turn = turn;
    for (const { toolName: tool, input: args, toolCallId: id } of calls) {
      if (answers.get(id) === false) await this.referee.deny({ tool, args, id });
    }
    return { turn, granted };
  }

  /** The SDK answers an unknown tool or invalid input itself, but a model can loop on those too. */
  async #recordInvalid(steps: StepResult<ToolSet>[]): Promise<void> {
    for (const { invalid, error, toolName: tool, input: args, toolCallId: id } of steps.at(-1)?.toolCalls ?? []) {
      if (!invalid) continue;
      // There are no messages to read here, and an earlier task's halt must not end this one.
      if (!this.#entered.has(steps)) await this.referee.newTask();
      this.#entered.add(steps);
      this.#turn ||= nextTurn(this.#guard, this.#agent, 0);
      const admission = await this.referee.admit({ tool, args, id, turn: this.#turn });
      const halt =
        admission.action === "run"
          ? (await this.referee.settle(admission, thrown(error))).halt
          : admission.action === "halt";
      this.halted ||= halt;
    }
  }
}
