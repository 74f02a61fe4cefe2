// One operation on a stored run: load, ask its groups, compute, and commit if nobody wrote in between.
//
// The engine is pure, so losing that race costs only the computation. What the groups have answered
// is kept across it, so the next try takes no second share.

import { sameBytes } from "../wasm/bytes.js";
import { CurblineError } from "../wasm/error.js";
import { CONTENTION, waitUpTo } from "./contention.js";
import type { Controlled, GroupRequest, InGroups } from "./steps.js";
import type { StoredRun } from "./stored-run.js";

const COMMITS = 16;
/** An operation needs two rounds with its groups, and one more for each share that a rival snatches. */
const ROUNDS = 32;

export interface Update<Step> {
  compute(state: Uint8Array | undefined, answers: string[]): Step & InGroups;
  /** Makes the answer when every race was lost, from a step on the latest state. */
  unstored(step: Omit<Step, "state">): Omit<Step, "state">;
  /** It reports what has happened, so what its groups have counted stands even if the run's state cannot. */
  isPast?: boolean;
}

export async function update<Step extends Controlled>(
  run: StoredRun,
  ask: (request: GroupRequest) => Promise<string>,
  { compute, unstored, isPast }: Update<Step>,
): Promise<Omit<Step, "state">> {
  const answers: string[] = [];
  // A share that does not get back is wasted, which is safe.
  const giveBack = (requests?: GroupRequest[]) => requests?.length && Promise.allSettled(requests.map(ask));
  let before = await run.load();
  for (let lost = 0, rounds = 0; ; ) {
    const { state, groups, ...rest } = compute(before, answers);
    const step = rest as Omit<Step, "state"> & Pick<Controlled, "events">;
    const [requests, unchanged] = [groups?.requests ?? [], sameBytes(before, state)];
    if (requests.length > 0 ? rounds === ROUNDS : !unchanged && lost === COMMITS) {
      if (!isPast) await giveBack(groups?.ifDropped);
      return unstored({ ...step, events: [] });
    }
    if (requests.length > 0) {
      rounds++;
      for (const answer of await Promise.allSettled(requests.map(ask))) {
        if (answer.status === "fulfilled") answers.push(answer.value);
        else if (answer.reason instanceof CurblineError && answer.reason.code === CONTENTION) rounds = ROUNDS;
        else throw answer.reason;
      }
    } else if (unchanged || (await run.commit(before, state, step.events))) {
      await giveBack(groups?.ifStored);
      return step;
    } else {
      await waitUpTo(2 << lost++);
      before = await run.load();
    }
  }
}
