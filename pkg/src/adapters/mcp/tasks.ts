// A server may answer a call with a task, and give the result in a later message.

import { Recent } from "../../kit/memory.js";
import type { Pending } from "./session.js";
import { dig } from "./shapes.js";

/** The calls that run as tasks. */
export class Tasks {
  readonly #calls = new Recent<Pending>();

  /** Notes the task that `result` starts, in the 2025 or the 2026 form. `false` if it starts none. */
  start(pending: Pending, result: unknown): boolean {
    const id = dig(result, "resultType") === "task" ? dig(result, "taskId") : dig(result, "task", "taskId");
    if (id === undefined) return false;
    pending.ticket.done();
    this.#calls.set(String(id), pending);
    return true;
  }

  /** The call behind the task that `holder`, a request's parameters or a status, names. */
  of(holder: unknown): Pending | undefined {
    const id = dig(holder, "taskId");
    return id === undefined ? undefined : this.#calls.get(String(id));
  }
}

/** How a task has ended that has no result to fetch, if it has. */
export function abandoned(task: unknown): { status: "failed" | "cancelled"; error: string } | undefined {
  const status = dig(task, "status");
  if (status !== "failed" && status !== "cancelled") return undefined;
  return { status, error: String(dig(task, "statusMessage") ?? "") };
}
