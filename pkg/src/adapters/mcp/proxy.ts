// The proxy's way in: every `tools/call` of the client's is decided on, and all else passes as it came.

import type { AnyGuard, Verdict } from "curbline";
import type { VerdictSubject } from "../../kit/referee.js";
import { Approvals, consent, isModern, withConsent } from "./approvals.js";
import { INVALID_REQUEST, type Message, PARSE_ERROR, readLine } from "./messages.js";
import { parseExactly, rawMember } from "./raw-json.js";
import { Replies } from "./replies.js";
import { Requests } from "./requests.js";
import { type Pending, Session } from "./session.js";
import { dig, errorResult, type Json } from "./shapes.js";

export interface ProxyOptions {
  /** The server's name until it gives its own. */
  server: string;
  /** After a stop, this long without a tool call stands for the user's next message. */
  resumeAfterMs: number;
  /** A call that is cancelled after this long has timed out, whatever the client says. */
  hungAfterMs: number;
  root: string | undefined;
  trustAnnotations: boolean | undefined;
  onWarning(message: string): void;
  toServer(line: Uint8Array | string): void;
  toClient(line: Uint8Array | string): void;
  onVerdict(verdict: Verdict, subject: VerdictSubject): void;
}

/** A refusal takes no time. It is held back so that the other calls of its turn find it still in flight. */
const LINGER_MS = 25;
/** The protocol has no code for why a request is cancelled, only free text. */
const TIMED_OUT = /time(d)?[ _-]?out|deadline/i;

/** What becomes of one message: its text goes on to the server, or the proxy answers, or neither. */
interface Fate {
  forward?: string;
  answer?: string;
  pending?: Pending;
}

export class McpProxy {
  readonly #options: ProxyOptions;
  readonly #session: Session;
  readonly #replies: Replies;
  readonly #approvals: Approvals;
  /** Calls that wait for the user, and how to give each up. */
  readonly #asking = new Requests<() => void>();
  #stopped = false;
  #lastVerdictMs = 0;

  constructor(guard: AnyGuard, options: ProxyOptions) {
    this.#options = options;
    this.#session = new Session(guard, {
      root: options.root,
      trustAnnotations: options.trustAnnotations,
      onVerdict: (verdict, subject) => {
        const effect = verdict.wouldBe ?? verdict.effect;
        this.#stopped ||= effect === "refuse" || effect === "halt";
        this.#lastVerdictMs = Date.now();
        options.onVerdict(verdict, subject);
      },
    });
    this.#session.server = options.server;
    this.#replies = new Replies(this.#session, options.onWarning);
    this.#approvals = new Approvals((message) => options.toClient(`${JSON.stringify(message)}\n`));
  }

  /** Takes one line of the server's, with its line end. */
  async fromServer(line: Uint8Array): Promise<void> {
    this.#options.toClient(await this.#replies.guard(line));
  }

  /** Takes one line of the client's, with its line end. */
  async fromClient(line: Uint8Array): Promise<void> {
    const read = readLine(line);
    if (!read)
      return this.#carryOut([{ answer: failure("null", PARSE_ERROR, "the line is not one line of JSON in UTF-8") }]);
    const fates: Fate[] = [];
    for (const message of read.messages) fates.push(await this.#judge(message, read.isBatch));
    if (fates.every((fate, index) => fate.forward === read.messages[index]?.text)) this.#options.toServer(line);
    else this.#carryOut(fates, read.isBatch);
  }

  #carryOut(fates: Fate[], isBatch = false): void {
    const lineOf = (texts: string[]) => (isBatch ? `[${texts.join(",")}]\n` : `${texts[0]?.trim()}\n`);
    const forwards = fates.flatMap((fate) => fate.forward ?? []);
    const answers = fates.flatMap((fate) => fate.answer ?? []);
    if (forwards.length > 0) this.#options.toServer(lineOf(forwards));
    if (answers.length === 0) return;
    setTimeout(() => {
      for (const { pending } of fates) pending?.ticket.done();
      this.#options.toClient(lineOf(answers));
    }, LINGER_MS);
  }

  async #judge(message: Message, inBatch: boolean): Promise<Fate> {
    const { text, value, id, fault, isCall } = message;
    if (fault) return { answer: failure(id ?? "null", fault.code, fault.message) };
    if (this.#approvals.takeReply(message)) return {};
    const { method } = value;
    if (typeof method !== "string") return { forward: text };

    // With two requests under one id, nobody could tell which answer is the tool's.
    const twin = id === undefined ? undefined : this.#replies.awaited.get(id);
    if (id !== undefined && (this.#asking.get(id) || (twin && (isCall || twin.pending)))) {
      return { answer: failure(id, INVALID_REQUEST, "this id belongs to a request that is still open") };
    }
    if (isCall) return this.#call(message, inBatch);
    if (method === "notifications/cancelled") return this.#cancel(message);
    if (method === "initialize") this.#approvals.capabilities = dig(value, "params", "capabilities");
    const pending = method === "tasks/result" ? this.#session.tasks.of(value.params) : undefined;
    if (id !== undefined) this.#replies.awaited.add(id, { method, pending });
    return { forward: text };
  }

  async #call(message: Message, inBatch: boolean): Promise<Fate> {
    const resumed = this.#approvals.resume(message);
    if (resumed) {
      return this.#conclude(
        { ...message, text: resumed.text },
        await this.#session.answer(resumed.pending, consent(resumed.reply)),
      );
    }
    if (this.#stopped && Date.now() - this.#lastVerdictMs >= this.#options.resumeAfterMs) {
      this.#stopped = false;
      await this.#session.referee.newTask();
    }
    const params = parseExactly(rawMember(message.text, "params") ?? "{}") as Json;
    const pending = await this.#session.admit(String(params.name), params.arguments);
    const { id } = message;
    if (pending.action !== "ask" || id === undefined || inBatch || !this.#approvals.offered(message)) {
      return this.#conclude(message, pending);
    }

    const question = withConsent(this.#session.question(pending));
    if (isModern(message)) return { answer: success(id, this.#approvals.embed(question, pending, message)), pending };
    const { withdraw } = this.#approvals.request(question, async (reply) => {
      const answered = await this.#session.answer(pending, consent(reply));
      if (this.#asking.take(id)) this.#carryOut([await this.#conclude(message, answered)]);
    });
    this.#asking.add(id, () => {
      withdraw();
      void this.#session.referee.abandon(pending);
      pending.ticket.done();
    });
    return {};
  }

  async #conclude(message: Message, pending: Pending): Promise<Fate> {
    const { id, text } = message;
    await this.#session.referee.abandon(pending);
    if (id === undefined) {
      // No answer will come, so it is recorded now, or its repeats would never count.
      if (pending.action === "run") await this.#session.settle(pending, {});
      pending.ticket.done();
      return pending.action === "run" ? { forward: text } : {};
    }
    if (pending.action === "run") {
      this.#replies.awaited.add(id, { method: "tools/call", pending, sentMs: Date.now() });
      return { forward: text };
    }
    const seconds = this.#options.resumeAfterMs / 1000;
    const halt = `\nCall no more tools, and tell the user what happened. A halt for a loop lifts after ${seconds} seconds without a call.`;
    const advice = pending.message + (pending.action === "halt" ? halt : "");
    // The answer to a request for a task has no room for a refusal.
    if (dig(message.value, "params", "task")) return { answer: failure(id, INVALID_REQUEST, advice), pending };
    const result = errorResult(advice);
    return { answer: success(id, { ...(isModern(message) && { resultType: "complete" }), ...result }), pending };
  }

  async #cancel({ text, value }: Message): Promise<Fate> {
    if (dig(value, "params", "requestId") === undefined) return { forward: text };
    const id = rawMember(rawMember(text, "params") ?? "{}", "requestId") ?? "null";
    if (this.#asking.get(id)) {
      this.#asking.take(id)?.();
      return {};
    }
    const request = this.#replies.awaited.get(id);
    // The entry stays for a while, since the server may answer all the same.
    this.#replies.awaited.cancel(id);
    if (request?.pending && request.sentMs !== undefined) {
      const hung =
        TIMED_OUT.test(String(dig(value, "params", "reason"))) ||
        Date.now() - request.sentMs >= this.#options.hungAfterMs;
      request.sentMs = undefined;
      const timeout = { status: "failed", reason: "timeout", error: "the request timed out" } as const;
      await this.#session.settle(request.pending, hung ? timeout : { status: "cancelled" });
    }
    return { forward: text };
  }
}

function success(id: string, result: Json): string {
  return `{"jsonrpc":"2.0","id":${id},"result":${JSON.stringify(result)}}`;
}

function failure(id: string, code: number, message: string): string {
  return `{"jsonrpc":"2.0","id":${id},"error":${JSON.stringify({ code, message: `curbline did not pass this on: ${message}` })}}`;
}
