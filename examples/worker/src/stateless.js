// No storage: the client carries the state, signed so that it cannot edit it or move it to another run.

import { createGuard } from "curbline";
import { changes } from "./actions.js";
import { HttpError, parseBody, secret } from "./http.js";
import { policy } from "./policy.js";

// There is no `control`: a client that is not trusted with its state must not approve its own calls.
const { decide, record, turn, stop } = changes;
export const statelessActions = {
  decide,
  record,
  turn,
  stop,
  inspect: { method: "POST", fields: [], run: (guard) => guard.inspect() },
};

export function serveStateless(env, runId, action, text) {
  const body = parseBody(text, action.fields, ["state"]);
  const guard = createGuard({ policy: signed(env, runId), state: decode(body.state) });
  return Response.json({ ...action.run(guard, body), state: guard.state?.toBase64() });
}

function signed(env, runId) {
  const key = secret(env, "STATE_KEY");
  try {
    return policy.signedWith({ key, previousKeys: env.PREVIOUS_STATE_KEY ? [env.PREVIOUS_STATE_KEY] : [], runId });
  } catch (error) {
    throw new HttpError(503, "not_configured", `the state keys cannot be used: ${error.message}`);
  }
}

function decode(state) {
  if (state === undefined) return undefined;
  try {
    return Uint8Array.fromBase64(state);
  } catch {
    throw new HttpError(400, "invalid_value", "`state` must be the base64 text from the last answer");
  }
}
