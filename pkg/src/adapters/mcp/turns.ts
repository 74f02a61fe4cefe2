// MCP does not say where a model's turn ends, so calls that are in flight together are taken for one.

import type { AnyGuard } from "curbline";
import { newId, nextTurn } from "../../kit/memory.js";

export interface Ticket {
  id: string;
  turn: Promise<number>;
  /** Says that the call has been answered. */
  done(): void;
}

/** Bounds what one endless turn remembers. */
const MOST_ANSWERED = 1000;

const known = new WeakMap<AnyGuard, Map<string | undefined, Turns>>();

export class Turns {
  readonly #next: () => Promise<number>;
  #turn: { number: Promise<number>; flying: Set<string>; answered: Set<string> } | undefined;

  /** The servers of one agent serve one model, so they share its turns. */
  static of(guard: AnyGuard, agent: string | undefined): Turns {
    const agents = known.get(guard) ?? new Map<string | undefined, Turns>();
    const turns = agents.get(agent) ?? new Turns(guard, agent);
    known.set(guard, agents.set(agent, turns));
    return turns;
  }

  private constructor(guard: AnyGuard, agent: string | undefined) {
    let floor: Promise<number> | undefined;
    this.#next = async () => {
      floor ??= firstUnusedTurn(guard);
      return nextTurn(guard, agent, await floor);
    };
  }

  /** `key` is equal for calls with the same tool and arguments. */
  begin(key: string): Ticket {
    let turn = this.#turn;
    // A repeat of an answered call opens a turn, or one slow call would hide a loop for as long as it ran.
    if (!turn?.flying.size || turn.answered.has(key) || turn.answered.size >= MOST_ANSWERED) {
      turn = { number: this.#next(), flying: new Set(), answered: new Set() };
      this.#turn = turn;
    }
    const { number, flying, answered } = turn;
    const id = newId("mcp");
    flying.add(id);
    return {
      id,
      turn: number,
      done() {
        if (flying.delete(id)) answered.add(key);
      },
    };
  }
}

/** A run that is resumed must not meet its old numbers again, or its repeats would be one strike. */
async function firstUnusedTurn(guard: AnyGuard): Promise<number> {
  try {
    const { calls, refusals } = await guard.inspect();
    return calls + refusals + 1;
  } catch {
    // The decision that follows reports the fault.
    return 1;
  }
}
