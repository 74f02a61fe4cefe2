// One Durable Object for each blob of a group: its halt, a budget, or one key of a limit.
//
// A run's object sends its requests here and they are answered in turn, so nothing races, and a
// busy counter holds up no other.

import { DurableObject } from "cloudflare:workers";
import { answerGroup, openGroup } from "curbline";
import { durableObjectStore } from "curbline/stores/durable-object";
import { policy } from "./policy.js";

export class GroupPart extends DurableObject {
  #own = durableObjectStore(this.ctx.storage);
  #store = {
    ...this.#own,
    commit: async (key, expected, state, events, { keepMs }) => {
      await (keepMs === Infinity ? this.ctx.storage.deleteAlarm() : this.ctx.storage.setAlarm(Date.now() + keepMs));
      return this.#own.commit(key, expected, state, events);
    },
  };

  answer(key, requests) {
    return answerGroup(this.#store, key, requests);
  }

  /** The window has passed. */
  alarm() {
    return this.ctx.storage.deleteAll();
  }
}

/** A store whose groups live in those objects. */
export function withGroups(store, env) {
  return { ...store, answerGroup: (key, requests) => env.GROUPS.getByName(key).answer(key, requests) };
}

export const groupActions = {
  halt: { method: "POST", fields: ["reason"], optional: ["by"] },
  resume: { method: "POST", fields: [], optional: ["reason", "by"] },
  inspect: { method: "GET" },
};

export async function serveGroup(env, name, id, action, body) {
  const nothing = () => Promise.reject(new Error("no run is stored here"));
  const store = withGroups({ load: nothing, commit: nothing, events: nothing }, env);
  return Response.json(await openGroup({ store, name, id, policy })[action](body));
}
