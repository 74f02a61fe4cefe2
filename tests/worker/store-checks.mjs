// A Worker that runs one check of the Durable Object store, named by the request's body.
import { DurableObject } from "cloudflare:workers";
import { durableObjectStore } from "curbline/stores/durable-object";
import { checks } from "./checks.mjs";

// The example's configuration binds this class too.
export class GroupPart extends DurableObject {}

export class Run extends DurableObject {
  check(name) {
    return checks[name](durableObjectStore(this.ctx.storage), "run", this.ctx.storage).then(
      () => "passed",
      (error) => error.stack,
    );
  }
}

export default {
  async fetch(request, env) {
    const name = await request.text();
    return new Response(await env.RUNS.getByName(name).check(name));
  },
};
