// Curbline over HTTP: `/runs/<id>/<action>` keeps the state, `/stateless/<id>/<action>` hands it back,
// and `/groups/<name>=<id>/<action>` stops and starts the runs of a group.

import { groupActions, serveGroup } from "./group.js";
import { authorize, errorResponse, HttpError, parseBody, parseGroup, readBody, route, secret } from "./http.js";
import { runActions } from "./run.js";
import { serveStateless, statelessActions } from "./stateless.js";

export { GroupPart } from "./group.js";
export { Run } from "./run.js";

export default {
  fetch: (request, env) => serve(request, env).catch(errorResponse),
};

async function serve(request, env) {
  await authorize(request, secret(env, "API_TOKEN"));
  const url = new URL(request.url);
  const [, mode, runId, action] = /^\/(runs|stateless|groups)\/([^/]+)\/([^/]+)$/.exec(url.pathname) ?? [];
  if (!mode)
    throw new HttpError(
      404,
      "not_found",
      "use /runs/<id>/<action>, /stateless/<id>/<action> or /groups/<name>=<id>/<action>",
    );
  if (mode === "groups") {
    const { fields, optional } = route(groupActions, action, request.method);
    return serveGroup(
      env,
      ...parseGroup(runId),
      action,
      fields && parseBody(await readBody(request), fields, optional),
    );
  }
  if (!/^[\w.:@-]{1,128}$/.test(runId)) {
    throw new HttpError(400, "invalid_run_id", "a run id is 1 to 128 letters, digits and characters of `_.:@-`");
  }
  const handler = route(mode === "runs" ? runActions : statelessActions, action, request.method);
  const text = await readBody(request);
  if (mode === "stateless") return serveStateless(env, runId, handler, text);
  return env.RUNS.getByName(runId).serve(runId, action, text, url.search);
}
