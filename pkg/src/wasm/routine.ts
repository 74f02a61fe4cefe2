// Verdicts that cross once, and after that as a number. `src/bindings/js/routine.rs` says why.
import type { Event, Problem, Verdict } from "../../generated/types.js";
import { readTape } from "./tape.js";

/** A reply as the wasm leaves it. It has no tape when it has problems. */
interface Sent {
  tape?: string;
  state?: Uint8Array | undefined;
  output?: string | undefined;
  problems?: Problem[];
}

interface Body {
  verdict: Verdict | null;
  routine: number | null;
  events: Event[];
}

/** A new instance announces each number again before it uses it, so nothing here goes stale. */
const known: Verdict[] = [];

/** The reply to an operation that may change the state, with its verdict in full. */
export function withVerdict(sent: Sent | number): Sent & Partial<Body> {
  if (typeof sent === "number") return { verdict: copy(known[sent] as Verdict), events: [] };
  if (sent.tape === undefined) return sent;
  let { verdict, routine, events } = readTape(sent.tape) as Body;
  if (routine !== null) {
    if (verdict) known[routine] = copy(verdict);
    else verdict = copy(known[routine] as Verdict);
  }
  return { verdict, events, state: sent.state, output: sent.output };
}

/** A caller may change the verdict that it gets. */
function copy(verdict: Verdict): Verdict {
  const own = { ...verdict };
  own.trace = verdict.trace.map(({ gate, effect, reason }) => ({ gate, effect, reason }));
  return own;
}
