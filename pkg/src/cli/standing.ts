// How a stored run stands, for `status` and `reset`. Its state says what last stopped it; its log
// says why, and whether that was only a report.

import {
  type Event,
  type Inspection,
  inspect,
  type ManagedStore,
  openGroup,
  type Policy,
  type StoreEntry,
} from "curbline";
import { fields } from "../harness/logs/json.js";
import { isDamage } from "../wasm/error.js";

/** How far back in a log to look first. */
const RECENT_EVENTS = 50;

export interface RunStatus
  extends StoreEntry,
    Partial<Pick<Inspection, "calls" | "refusals" | "budgets" | "limits" | "circuits">> {
  outcome: Inspection["outcome"] | "damaged";
  /** The outcome that it would have, were its policy not in shadow mode. */
  wouldBe?: Inspection["outcome"];
  ok: boolean;
  /** What has stopped it, and why. */
  causes: { rule: string; reason: string }[];
}

/** A rule that fires beside the verdict may be in shadow mode by itself. A verdict is so only with its policy. */
const isVerdict = ({ type, data }: Event) => type !== "rule_fired" && fields(data).effect !== undefined;

/** The latest first, and far enough back to hold a verdict. */
async function latestEvents(store: ManagedStore, runId: string, count: number): Promise<Event[]> {
  const recent = await store.events(runId, { after: Math.max(0, count - RECENT_EVENTS) });
  return (recent.some(isVerdict) ? recent : await store.events(runId)).reverse();
}

/** A run hears of a `resume` only at its next call. Only the words of its halt say which group that was. */
async function isResumed(store: ManagedStore, reason: string): Promise<boolean> {
  const [, name, id] = /^the group `([^=]+)=(.+?)` was halted/s.exec(reason) ?? [];
  if (!name || !id) return false;
  try {
    return (await openGroup({ store, name, id }).events()).at(-1)?.type === "group_resumed";
  } catch (error) {
    if (isDamage(error)) return false;
    throw error;
  }
}

/** Undefined for a run that is not there. */
export async function statusOf(store: ManagedStore, policy: Policy, entry: StoreEntry): Promise<RunStatus | undefined> {
  try {
    const state = await store.load(entry.runId);
    if (!state) return undefined;
    const { outcome: stored, calls, refusals, budgets, limits, circuits, halts, events } = inspect(policy, state);
    const isWell = (outcome: string) => outcome === "running" || outcome === "completed";
    const log = isWell(stored) && circuits.length === 0 ? [] : await latestEvents(store, entry.runId, events);
    const causes: RunStatus["causes"] = [];
    for (const { rule, code } of halts) {
      const ofRule = log.filter((event) => event.rule === rule);
      const event = ofRule.find(({ data }) => fields(data).gate !== "halt") ?? ofRule[0];
      const reason = event?.reason?.replace(`\`${rule}\`: `, "") ?? code;
      if (code !== "group_halted" || !(await isResumed(store, reason))) causes.push({ rule, reason });
    }
    const claim = halts.length === 0 && !isWell(stored) ? log.find(({ type }) => type.startsWith("stop_")) : undefined;
    if (claim?.reason) causes.push({ rule: claim.rule ?? "stop", reason: claim.reason });
    for (const { type, id, reason } of circuits) causes.push({ rule: `${type} circuit ${id}`, reason });
    const outcome = halts.length > 0 && causes.length === 0 ? "running" : stored;
    const ok = isWell(outcome) && circuits.length === 0;
    const status = { ...entry, outcome, ok, causes, calls, refusals, budgets, limits, circuits };
    if (ok || fields(log.find(isVerdict)?.data).shadow !== true) return status;
    return { ...status, ok: true, ...(!isWell(outcome) && { outcome: "running", wouldBe: outcome }) };
  } catch (error) {
    if (!isDamage(error)) throw error;
    return { ...entry, outcome: "damaged", ok: false, causes: [{ rule: error.code, reason: error.message }] };
  }
}
