// Verdicts that cross once, and after that as a number. `src/bindings/js/routine.rs` says why.
import type { Event, Problem, Verdict } from "../../generated/types.js";

/** A reply as the wasm leaves it. It has no `json` when it has problems. */
interface Sent {
  json?: string;
  routine?: number;
  state?: Uint8Array | undefined;
  output?: string | undefined;
  clipped?: true | undefined;
  groups?: unknown;
  problems?: Problem[];
}

interface Body {
  verdict: Verdict | null;
  events: Event[];
}

/** A new instance announces each number again before it uses it, so nothing here goes stale. */
const known = new Array<Verdict>(256);

/** The reply to an operation that may change the state, with its verdict in full. */
export function withVerdict(sent: Sent | number): Sent & Partial<Body> {
  if (typeof sent === "number") return { verdict: copy(known[sent] as Verdict), events: [] };
  if (sent.json === undefined) return sent;
  const events = JSON.parse(sent.json);
  let verdict: Verdict | null = events.shift();
  if (sent.routine !== undefined) {
    if (verdict) known[sent.routine] = copy(verdict);
    else verdict = copy(known[sent.routine] as Verdict);
  }
  return { verdict, events, state: sent.state, output: sent.output, clipped: sent.clipped, groups: sent.groups };
}

/** A caller may change the verdict that it gets. */
function copy(verdict: Verdict): Verdict {
  const own = { ...verdict };
  own.trace = verdict.trace.map((step) =>
    step.rule === undefined ? { gate: step.gate, effect: step.effect, reason: step.reason } : { ...step },
  );
  return own;
}
