// The AI SDK asks about a call up to twice (approval, then execution) and never names the step that
// it belongs to. This gives each step one turn and each call one decision.

import type { ModelMessage, StepResult, ToolSet } from "ai";
import type { AnyGuard, Call } from "curbline";
import { type AdapterOptions, type Admission, Referee, thrown } from "../../core/referee.js";
import { nextTurn } from "../memory.js";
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
  #turn = 0;
  #continuing = false;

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
    const opening = this.#steps.get(messages) ?? this.#open(messages);
    this.#steps.set(messages, opening);
    const { turn, granted } = await opening;
    const admission = await this.referee.admit({ ...call, turn }, granted.delete(call.id ?? "") || undefined);
    this.halted ||= admission.action === "halt";
    return admission;
  }

  /** Whether the run ends after this step. `otherwise` is the user's own condition. */
  async ends(step: StepResult<ToolSet>, otherwise: () => Promise<boolean>): Promise<boolean> {
    await this.#recordInvalid(step);
    const { halted } = this;
    this.halted = false;
    this.#continuing = !halted && !(await otherwise());
    this.#turn = 0;
    return !this.#continuing;
  }

  async #open(messages: readonly ModelMessage[]): Promise<Step> {
    const { prompt, calls, answers, granted, replies } = readHistory(messages);
    const words = JSON.stringify(prompt?.content);
    // `prepareStep` may repeat a reminder as the user, or prune the calls that followed the prompt.
    const repeated = this.#continuing && words === this.#prompt;
    const begun = calls.some((call) => Object.hasOwn(this.#tools, call.toolName));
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
  async #recordInvalid(step: StepResult<ToolSet>): Promise<void> {
    for (const { invalid, error, toolName: tool, input: args, toolCallId: id } of step.toolCalls) {
      if (!invalid) continue;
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
