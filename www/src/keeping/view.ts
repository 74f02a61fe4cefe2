// What the page shows. The run, the step, the policy and the call being tried are separate, and each keeps its value
// when another changes.

import { LOG_TRIALS, type Story } from "../stories/index.js";
import { policyOf, storyOf } from "./runs.js";

export interface View {
  /** The run's key. */
  run: string;
  /** Absent: the step that says most. */
  step: number | undefined;
  policy: string;
  /** The last text of the policy that had no mistake, which gives the verdicts. */
  validPolicy: string;
  /** Where the policy is kept. Absent until the user types in it. */
  draft?: string | undefined;
  trial: string;
  /** Whether the call being tried follows the selected step, and is not the first of a run. */
  isAfterStep: boolean;
}

export function firstView({ id, policy, trials }: Story): View {
  return { run: id, step: undefined, policy, validPolicy: policy, trial: trials[0], isAfterStep: false };
}

export const trialsOf = (run: string) => storyOf(run)?.trials ?? LOG_TRIALS;

export const withPolicy = (view: View, policy: string): View => ({ ...view, policy, draft: undefined });

/** What came with one example makes way for what comes with the next. What the user wrote or chose stays. */
export function withRun(view: View, run: string, step: number | undefined): View {
  const next = { ...view, run, step };
  if (trialsOf(view.run).includes(view.trial)) next.trial = trialsOf(run)[0];
  return view.policy === policyOf(view.run) ? withPolicy(next, policyOf(run)) : next;
}

/** Back and Forward take along what the user has typed since. Within one run, they undo a choice of policy. */
export function returnedTo(earlier: View, now: View): View {
  const { policy, validPolicy, draft, trial } = now;
  const isOffered = (view: View) => trialsOf(view.run).includes(view.trial);
  return {
    ...earlier,
    ...(draft && earlier.run !== now.run && { policy, validPolicy, draft }),
    ...(isOffered(earlier) && !isOffered(now) && { trial }),
  };
}
