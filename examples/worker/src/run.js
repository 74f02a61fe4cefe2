// One Durable Object for each run: all of a run's requests meet here, wherever they came in.

import { DurableObject } from "cloudflare:workers";
import { openGuard } from "curbline";
import { durableObjectStore } from "curbline/stores/durable-object";
import { changes } from "./actions.js";
import { errorResponse, HttpError, parseBody } from "./http.js";
import { policy } from "./policy.js";

const MAX_PAGE = 1000;

export const runActions = { ...changes, inspect: { method: "GET" }, events: { method: "GET" } };

export class Run extends DurableObject {
  #store = durableObjectStore(this.ctx.storage);
  #guard;

  // The body crosses as text and errors as responses, since RPC keeps neither deep values nor an error's fields.
  async serve(runId, action, text, query) {
    try {
      return Response.json(await this.#answer(runId, action, text, new URLSearchParams(query)));
    } catch (error) {
      return errorResponse(error);
    }
  }

  async #answer(runId, action, text, query) {
    if (action === "events") {
      const limit = Math.min(whole(query, "limit") ?? MAX_PAGE, MAX_PAGE);
      return { events: await this.#store.events(runId, { after: whole(query, "after"), limit }) };
    }
    // The promise is kept, so that requests that arrive together share one guard and its queue.
    this.#guard ??= openGuard({ policy, store: this.#store, runId }).catch((error) => {
      this.#guard = undefined;
      throw error;
    });
    const guard = await this.#guard;
    if (action === "inspect") return guard.inspect();
    return changes[action].run(guard, parseBody(text, changes[action].fields));
  }
}

function whole(query, name) {
  const text = query.get(name);
  if (text === null) return undefined;
  if (!/^\d{1,15}$/.test(text)) throw new HttpError(400, "invalid_value", `\`${name}\` must be a whole number`);
  return Number(text);
}
