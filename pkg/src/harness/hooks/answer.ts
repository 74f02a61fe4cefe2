// Answers one hook event of any coding agent. An agent lets an action through when its hook merely
// fails, so every failure here becomes an answer that blocks.

import type { AnyGuard, Verdict } from "curbline";
import { type AdapterOptions, Referee, say, sayBroken, VOICE } from "../../kit/referee.js";
import { defined, type Fields } from "../logs/json.js";
import type { Place } from "../place.js";
import { Calls, PASS, together } from "./calls.js";
import { type CaughtUp, catchUp, type Following } from "./catch-up.js";
import { memoryNotebook, type Notebook, Notes } from "./notes.js";
import type { HookEvent, Protocol, Reply } from "./protocol.js";
import { Transcript } from "./transcript.js";

/** What the process that runs the hooks supplies. */
export interface Host {
  guard(runId: string): Promise<AnyGuard>;
  notebook(session: string): Notebook;
  options: AdapterOptions;
  /** Every turn ends with a `batch` event. */
  batches?: boolean;
  /** The hooks may hear nothing after a pause, not even the end of the session. */
  deafAfterPause?: boolean;
}

/** Three times the interval at which Claude Code writes its transcript. */
const LOG_PATIENCE_MS = 300;

/** What the hook prints. It never rejects. */
export async function answer(protocol: Protocol, host: Host, input: Fields): Promise<object> {
  const name = String(input.hook_event_name);
  let event: HookEvent | undefined;
  let reply: Reply;
  try {
    event = protocol.read(input);
    const unknown = `${VOICE}${protocol.title} sent the event \`${name.slice(0, 80)}\`, which this hook does not guard.`;
    reply = event ? await replyTo(protocol, host, event) : { ...PASS, notice: unknown };
  } catch (cause) {
    reply = await broken(protocol, event, cause);
  }
  const output = event || reply.action === "halt" ? protocol.write(name, reply) : {};
  return reply.notice ? { ...output, systemMessage: reply.notice } : output;
}

/** A result is settled with a guard that only fails, which withholds it in the shape that the agent accepts. */
async function broken(protocol: Protocol, event: HookEvent | undefined, cause: unknown): Promise<Reply> {
  const halt: Reply = { action: "halt", message: sayBroken(cause) };
  if (event?.kind !== "after") return halt;
  const fail = () => Promise.reject(cause);
  const referee = new Referee({ decide: fail, record: fail } as unknown as AnyGuard);
  const notes = new Notes(memoryNotebook(), "");
  const transcript = new Transcript(protocol, event.session, undefined, 0);
  return new Calls(protocol, referee, notes, {}).after(event.use, (admission) =>
    event.settle(referee, admission, transcript),
  );
}

async function replyTo(protocol: Protocol, host: Host, event: HookEvent): Promise<Reply> {
  const notebook = host.notebook(event.session);
  const notes = new Notes(notebook, event.subagent ?? "");
  if (host.batches && !notes.get("batches")) notes.set("batches", true);
  if (event.kind === "end" && !notes.get("paused")) return PASS;
  const cursor = notes.get("cursor");
  const transcript = new Transcript(protocol, event.session, event.transcript, cursor?.offset ?? 0);

  // A fork goes on in the run that it came from, as an agent of its own, so that the budgets are shared.
  const mainCursor = event.subagent === undefined ? cursor : new Notes(notebook, "").get("cursor");
  const parent = mainCursor?.parent ?? transcript.parent;
  const guard = await host.guard(parent ?? event.session);
  const agent = event.subagent ?? host.options.agent ?? (parent && `fork-${event.session}`);

  let notice: string | undefined;
  const onVerdict: AdapterOptions["onVerdict"] = (verdict, subject) => {
    if (verdict.code === "budget_unmeasured") notice = VOICE + verdict.reason;
    return host.options.onVerdict?.(verdict, subject);
  };
  const referee = new Referee(guard, { ...host.options, agent, onVerdict });
  const { root, home } = host.options;
  const calls = new Calls(protocol, referee, notes, defined<Place>({ cwd: event.cwd, root, home }));
  const context = { host, guard, agent, transcript, referee, notes, calls, sharesIds: protocol.sharesIds };

  // What a session did before it was first guarded is not counted.
  if (event.kind === "prompt" && cursor === undefined) {
    const lastMs = transcript.answers.at(-1)?.turn.nowMs;
    const afterLast = typeof lastMs === "number" ? lastMs + 1 : undefined;
    notes.set("cursor", { offset: transcript.end, parent, notBeforeMs: afterLast });
    return act(context, event, { replies: [], openTurn: undefined });
  }
  await awaitAnswer(context, event);
  const reply = await act(context, event, await catchUp(context, event.kind === "stop"));
  return { ...reply, notice };
}

interface Context extends Following {
  host: Host;
  guard: AnyGuard;
  agent: string | undefined;
}

/** Waits for the answer behind this event to be logged, but only when a budget hangs on its figures. */
async function awaitAnswer({ guard, transcript, notes }: Context, event: HookEvent): Promise<void> {
  const isLogged = () => {
    const latest = transcript.answers.at(-1);
    if (latest?.turn.usage === undefined) return false;
    if (event.kind === "stop") return latest.calls.length === 0;
    return latest.calls.some(({ call, result }) => result === undefined && !notes.call(call.id ?? ""));
  };
  const followsAnswer = event.kind === "stop" || (event.kind === "before" && !event.alone);
  if (!followsAnswer || event.transcript === undefined || isLogged()) return;
  if (transcript.answers.length === 0 && notes.get("unlogged")) return;
  const { turns, modelTokens, costUsd } = (await guard.inspect()).budgets;
  if (![turns, modelTokens, costUsd].some((budget) => typeof budget?.limit === "number")) return;
  await transcript.waitFor(isLogged, LOG_PATIENCE_MS);
  if (transcript.answers.length === 0) notes.set("unlogged", true);
}

async function act(context: Context, event: HookEvent, { replies, openTurn }: CaughtUp): Promise<Reply> {
  const { host, guard, agent, transcript, referee, notes, calls } = context;
  const owed = merged(replies);
  switch (event.kind) {
    case "prompt":
      if (event.byPerson) await guard.control({ type: "new_task", ...(agent !== undefined && { agent }) });
      notes.endTurn();
      return PASS;
    case "before":
      return calls.before(event.use, openTurn ?? notes.inferTurn(), owed, event.alone);
    case "after":
      return merged([await calls.after(event.use, (admission) => event.settle(referee, admission, transcript)), owed]);
    case "batch": {
      const turn = notes.latestTurn;
      for (const use of event.uses) replies.push(await calls.unheard(use, use.id ?? "", turn, use.result));
      if (event.routine && !notes.get("batches")) notes.set("batches", true);
      notes.endTurn();
      return merged(replies);
    }
    case "stop": {
      if (owed.action === "halt") return owed;
      notes.endTurn();
      if (event.waiting || notes.get("paused")) notes.set("paused", event.waiting === true);
      if (event.waiting && host.deafAfterPause) {
        // The model is not sent back, but the run's outcome says how its claim stands.
        await guard.checkStop({ last_assistant_message: event.message, final: true });
      }
      // A sub-agent answers for its own changes, and only once: the main agent's claim is the one that counts.
      if (event.waiting || (event.subagent !== undefined && (event.again || !notes.get("changed")))) return PASS;
      const { verdict } = await guard.checkStop({ last_assistant_message: event.message });
      referee.report(verdict, { phase: "stop" });
      return stopReply(verdict);
    }
    case "end":
      // What was waited for never ended, so the pause was the claim of "done" after all.
      await guard.checkStop({ last_assistant_message: "", final: true });
      return PASS;
  }
}

function merged(replies: Reply[]): Reply {
  const action = replies.some((reply) => reply.action === "halt") ? "halt" : "pass";
  return { ...replies[0], action, message: together(...replies.map((reply) => reply.message)) };
}

function stopReply(verdict: Verdict): Reply {
  if (verdict.effect === "allow") return PASS;
  return {
    action: verdict.effect === "refuse" || verdict.effect === "halt" ? verdict.effect : "pass",
    message: say(verdict),
  };
}
