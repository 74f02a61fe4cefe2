// Verdicts that cross once, and after that as a number. `src/bindings/js/routine.rs` says why.
import type { Event, Problem, Verdict } from "../../generated/types.js";

interface Reply {
  verdict: Verdict | null;
  routine?: number | null;
  events: Event[];
  problems?: Problem[];
}

/** A new instance announces each number again before it uses it, so nothing here goes stale. */
const known: Verdict[] = [];

/** The reply, with its verdict in full. */
export function withVerdict(reply: Reply | number): Reply {
  if (typeof reply === "number") return { verdict: copy(known[reply] as Verdict), events: [] };
  if (typeof reply.routine !== "number") return reply;
  if (reply.verdict) known[reply.routine] = copy(reply.verdict);
  else reply.verdict = copy(known[reply.routine] as Verdict);
  return reply;
}

/** A caller may change the verdict that it gets. */
function copy(verdict: Verdict): Verdict {
  const own = { ...verdict };
  own.trace = verdict.trace.map(({ gate, effect, reason }) => ({ gate, effect, reason }));
  return own;
}
