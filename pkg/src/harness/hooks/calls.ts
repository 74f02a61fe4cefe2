// The tool calls of one agent, from the hook before each to the hook after it, or to the line of the
// transcript that shows why no hook came after.

import type { Call, Result } from "curbline";
import { type Admission, type Referee, say } from "../../kit/referee.js";
import { defined } from "../logs/json.js";
import type { Place } from "../place.js";
import { isInFlight, type Notes } from "./notes.js";
import type { Protocol, Reply, Settled, Use } from "./protocol.js";

export const PASS: Reply = { action: "pass", message: "" };

/** Each line once, in order. */
export const together = (...texts: (string | undefined)[]) =>
  [...new Set(texts.flatMap((text) => (text ? text.split("\n") : [])))].join("\n");

/** The stem of the ids of equal calls in one turn, for an agent that gives its hooks no id. */
export function stemOf({ tool, args }: Use, turn: number): string {
  const text = JSON.stringify([tool, args]);
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return `${turn}.${(hash >>> 0).toString(36)}`;
}

export class Calls {
  constructor(
    private readonly protocol: Protocol,
    private readonly referee: Referee,
    private readonly notes: Notes,
    private readonly place: Place,
  ) {}

  #call({ tool, args }: Use, id: string, turn: number): Call {
    return this.referee.complete(
      defined<Call>({ tool, args, id, turn, traits: this.protocol.traitsOf(tool), ...this.place }),
    );
  }

  /** What is `owed` to the model waits for the result if the call runs. */
  async before(use: Use, turn: number, owed: Reply, alone = false): Promise<Reply> {
    const id = use.id ?? this.notes.claim(stemOf(use, turn), "before", (note) => note === undefined) ?? "";
    const call = this.#call(use, id, this.notes.call(id)?.turn ?? turn);
    const advice = owed.message;
    const { action, message, verdict } =
      owed.action === "halt" ? { ...owed, action: owed.action, verdict: undefined } : await this.referee.admit(call);
    const noted = { turn: call.turn ?? turn, advice: advice || undefined };
    if (action === "run") {
      this.notes.mark(id, { ...noted, mark: alone ? "recorded" : "decided", warning: message ? verdict : undefined });
      return PASS;
    }
    if (action === "ask" && !alone && (await this.protocol.canAsk())) {
      this.notes.mark(id, { ...noted, mark: "asked" });
      return { action, message };
    }
    this.notes.mark(id, { turn: noted.turn, mark: "refused", halt: action === "halt" ? message : undefined });
    if (action !== "ask") return { action, message: together(message, advice) };
    // Else the model could ask for ever, since a question is no refusal.
    await this.referee.deny(call);
    const why = `${this.protocol.title} cannot ask anybody here, so the call is refused. Tell the user, who can do it by hand.`;
    return { action: "refuse", message: together(message, why, advice) };
  }

  async after(use: Use, settle: (admission: Admission) => Promise<Settled>): Promise<Reply> {
    const latest = this.notes.latestTurn;
    // A sub-agent's calls may have begun new turns while this one ran.
    const stems = use.id ? [] : this.notes.turnsInFlight().map((turn) => stemOf(use, turn));
    let id = use.id;
    for (const stem of stems) id ??= this.notes.claim(stem, "after", isInFlight);
    id ??= `${stemOf(use, latest)}.unheard-${Math.random().toString(36).slice(2)}`;
    const note = this.notes.call(id);
    const turn = note?.turn ?? this.notes.inferTurn();
    const call = this.#call(use, id, turn);
    // The call ran, so the person said yes.
    if (note?.mark === "asked") await this.referee.admit(call, true);
    const verdict = note?.warning;
    const { advice, response, halt } = await settle({
      action: "run",
      call,
      verdict,
      message: verdict ? say(verdict) : "",
    });
    this.notes.mark(id, { turn, mark: "recorded" });
    if (call.traits?.readOnly !== true && !this.notes.get("changed")) this.notes.set("changed", true);
    return { action: halt ? "halt" : "pass", message: together(advice, note?.advice), response };
  }

  /** Counts a call that ended with no hook after it: it was denied, or failed the agent's own checks. */
  async unheard(use: Use, id: string, fallbackTurn: number, result: Result): Promise<Reply> {
    const note = this.notes.call(id);
    // Some versions of Claude Code do not end a run from the hook before a call.
    if (note?.halt) return { action: "halt", message: note.halt };
    if (note !== undefined && !isInFlight(note)) return PASS;
    const turn = note?.turn ?? fallbackTurn;
    const call = this.#call(use, id, turn);
    this.notes.mark(id, { turn, mark: "recorded" });
    if (note?.mark === "asked") {
      await this.referee.deny(call);
      return PASS;
    }
    const admission: Admission = note ? { action: "run", call, message: "" } : await this.referee.admit(call);
    if (admission.action !== "run")
      return { action: admission.action === "halt" ? "halt" : "pass", message: admission.message };
    const { advice, halt } = await this.referee.settle(admission, result);
    return { action: halt ? "halt" : "pass", message: together(advice, note?.advice) };
  }
}
