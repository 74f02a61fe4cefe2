// Answers one hook event of any coding agent. An agent lets an action through when its hook merely
// fails, so every failure here becomes an answer that blocks.

import type { AnyGuard, Verdict } from "curbline";
import { type AdapterOptions, Referee, say, sayBroken, VOICE } from "../../kit/referee.js";
import { defined, type Fields } from "../logs/json.js";
import type { Place } from "../place.js";
import { Calls, PASS, together } from "./calls.js";
import { catchUp } from "./catch-up.js";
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
}

/** Three times the interval at which Claude Code writes its transcript. It is waited for twice a task, at most. */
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
  const cursor = notes.get("cursor");
  const transcript = new Transcript(protocol, event.session, event.transcript, cursor?.offset ?? 0);
  const latest = () => transcript.answers.at(-1);
  // Else a budget would seem to have no figures at the first call, and would miss the last answer.
  if (event.kind === "before" && cursor?.key === undefined && notes.callsOf(notes.latestTurn).length === 0) {
    await transcript.waitFor(() => latest()?.turn.usage !== undefined, LOG_PATIENCE_MS);
  } else if (event.kind === "stop" && latest()) {
    await transcript.waitFor(() => latest()?.calls.length === 0, LOG_PATIENCE_MS);
  }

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

  if (event.kind === "prompt" && cursor === undefined) notes.set("cursor", { offset: transcript.end, parent });
  const isHistory = event.kind === "prompt" && cursor === undefined;
  const following = { transcript, referee, notes, calls, sharesIds: protocol.sharesIds };
  const { replies, openTurn } = isHistory
    ? { replies: [], openTurn: undefined }
    : await catchUp(following, event.kind === "stop");
  const owed = merged(replies);

  async function act(): Promise<Reply> {
    switch (event.kind) {
      case "prompt":
        if (event.byPerson) await guard.control({ type: "new_task", ...(agent !== undefined && { agent }) });
        notes.endTurn();
        return PASS;
      case "before":
        return calls.before(event.use, openTurn ?? notes.inferTurn(), owed, event.alone);
      case "after":
        return merged([
          await calls.after(event.use, (admission) => event.settle(referee, admission, transcript)),
          owed,
        ]);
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
        // A sub-agent answers for its own changes, and only once: the main agent's claim is the one that counts.
        if (event.waiting || (event.subagent !== undefined && (event.again || !notes.get("changed")))) return PASS;
        const { verdict } = await guard.checkStop({ last_assistant_message: event.message });
        referee.report(verdict, { phase: "stop" });
        return stopReply(verdict);
      }
    }
  }
  return { ...(await act()), notice };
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
