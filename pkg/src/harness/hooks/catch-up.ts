// Tells the guard what the transcript shows and no hook has: the model's turns, and calls that ended unheard.

import type { Result, Turn, Usage } from "curbline";
import { type Referee, VOICE } from "../../kit/referee.js";
import { defined } from "../logs/json.js";
import { type Calls, stemOf } from "./calls.js";
import type { Cursor, Notes } from "./notes.js";
import type { Reply } from "./protocol.js";
import type { LoggedAnswer, Transcript } from "./transcript.js";

export interface Following {
  transcript: Transcript;
  referee: Referee;
  notes: Notes;
  calls: Calls;
  sharesIds: boolean;
}

/** When a session is first guarded, its successes are history, so only its latest failures may count. */
const FIRST_SIGHT_ANSWERS = 2;

const COUNTS = ["inputTokens", "outputTokens", "cachedInputTokens", "cacheWriteTokens", "costUsd"] as const;

/** `usage`, plus what an earlier answer turned out to cost beyond what was `counted` for it. */
function withArrears(
  usage: Usage | undefined,
  earlier: Usage | undefined,
  counted: Usage | undefined,
): Usage | undefined {
  let sum = usage;
  for (const name of COUNTS) {
    const owed = (earlier?.[name] ?? 0) - (counted?.[name] ?? 0);
    if (owed > 0) sum = { ...sum, [name]: (sum?.[name] ?? 0) + owed };
  }
  return sum;
}

/** The ids by which the notes know an answer's calls. */
function idsOf({ calls }: LoggedAnswer, turn: number, sharesIds: boolean): string[] {
  const stems = calls.map(({ call }) => stemOf({ tool: call.tool, args: call.args }, turn));
  const ordinal = (at: number) => stems.slice(0, at).filter((stem) => stem === stems[at]).length;
  return calls.map(({ call }, at) => (sharesIds && call.id ? call.id : `${stems[at]}.${ordinal(at)}`));
}

/** A call that had an exit code did run, so the hook after it may be on its way. */
function neverRan(result: Result): boolean {
  const isOurs = String(result.output ?? result.error).includes(VOICE);
  return !isOurs && result.exitCode === undefined && result.status !== undefined && result.status !== "completed";
}

function numberOf(answer: LoggedAnswer, notes: Notes, cursor: Cursor | undefined): number {
  for (const { call } of answer.calls) {
    const noted = call.id === undefined ? undefined : notes.call(call.id);
    if (noted) return noted.turn;
  }
  const latest = notes.latestTurn;
  return cursor?.turn === latest || notes.callsOf(latest).length > 0 ? latest + 1 : latest;
}

export interface CaughtUp {
  replies: Reply[];
  /** The turn of the latest answer, if one of its calls has yet to come before a hook. */
  openTurn: number | undefined;
}

/** With `complete`, the latest answer has been logged in full. */
export async function catchUp(
  { transcript, referee, notes, calls, sharesIds }: Following,
  complete: boolean,
): Promise<CaughtUp> {
  const replies: Reply[] = [];
  const { answers } = transcript;
  let cursor = notes.get("cursor");
  const isFirstSight = cursor === undefined;
  const known = answers.findIndex(({ key }) => key === cursor?.key);
  let openTurn: number | undefined;
  for (const [index, answer] of answers.entries()) {
    const { nowMs } = answer.turn;
    if (index < known || (index !== known && (nowMs ?? Infinity) < (cursor?.notBeforeMs ?? 0))) continue;
    const isHistory = isFirstSight && index < answers.length - FIRST_SIGHT_ANSWERS;
    const turn = (index === known ? cursor?.turn : undefined) ?? numberOf(answer, notes, cursor);
    if (index !== known) {
      const { text, usage, model, calls: count } = answer.turn;
      const earlier = answers[known]?.key === cursor?.key ? answers[known]?.turn.usage : undefined;
      const isWhole = complete || index < answers.length - 1 || Boolean(count);
      const said = isHistory ? {} : { text, calls: isWhole ? count : undefined };
      const spent = withArrears(usage, earlier, cursor?.usage);
      const { halt, message } = await referee.recordTurn(
        defined<Turn>({ id: answer.key, turn, model, usage: spent, ...said }),
      );
      replies.push({ action: halt ? "halt" : "pass", message });
      cursor = {
        offset: answer.offset,
        key: answer.key,
        turn,
        usage,
        notBeforeMs: nowMs ?? undefined,
        parent: cursor?.parent ?? transcript.parent,
      };
      notes.set("cursor", cursor);
    }
    openTurn = undefined;
    const ids = idsOf(answer, turn, sharesIds);
    for (const [at, { call, result }] of answer.calls.entries()) {
      const id = ids[at] ?? "";
      if (result === undefined && notes.call(id) === undefined) openTurn = turn;
      if (result && !isHistory && neverRan(result) && !notes.call(id)?.halt)
        replies.push(await calls.unheard({ tool: call.tool, args: call.args }, id, turn, result));
    }
  }
  return { replies, openTurn };
}
