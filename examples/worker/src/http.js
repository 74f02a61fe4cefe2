// The checks that every request passes before it reaches a guard, and the shape of an error.

import { CurblineError } from "curbline";

const MAX_BODY_BYTES = 1024 * 1024;

export class HttpError extends Error {
  constructor(status, code, message, headers = {}) {
    super(message);
    Object.assign(this, { status, code, headers });
  }
}

/** Any other error of Curbline's is a mistake in the request. */
const STATUS = {
  state_inconsistent: 409,
  retry_contention: 503,
  store_unavailable: 503,
  store_damaged: 500,
  engine_fault: 500,
};

export function errorResponse(error) {
  if (error instanceof HttpError || error instanceof CurblineError) {
    const { code, message, path, help, problems, headers } = error;
    const status = error.status ?? STATUS[code] ?? 400;
    return Response.json({ error: { code, message, path, help, problems } }, { status, headers });
  }
  console.error(error);
  return Response.json(
    { error: { code: "internal", message: "the request failed; see the Worker's log" } },
    { status: 500 },
  );
}

export function secret(env, name) {
  if (!env[name]) throw new HttpError(503, "not_configured", `the secret \`${name}\` is not set`);
  return env[name];
}

export async function authorize(request, token) {
  const given = /^Bearer +(.+)$/i.exec(request.headers.get("authorization") ?? "")?.[1] ?? "";
  // Digests have one length, so the comparison does not show the token's.
  const digest = (text) => crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  if (!crypto.subtle.timingSafeEqual(await digest(given), await digest(token))) {
    throw new HttpError(401, "unauthorized", "the bearer token is missing or wrong", { "www-authenticate": "Bearer" });
  }
}

/** Counts bytes as they arrive, since a chunked body declares no length. */
export async function readBody(request) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new HttpError(413, "body_too_large", `the body is over ${MAX_BODY_BYTES} bytes`);
    chunks.push(chunk);
  }
  return new Blob(chunks).text();
}

/** The body as an object with every `required` field, and no other but the `optional` ones. */
export function parseBody(text, required, optional = []) {
  let body;
  try {
    body = JSON.parse(text);
  } catch {
    throw new HttpError(400, "invalid_json", "the body is not JSON");
  }
  const fields = [...required, ...optional];
  const expected = `the body is an object with ${fields.map((field) => `\`${field}\``).join(", ")}`;
  if (typeof body !== "object" || body === null || Array.isArray(body))
    throw new HttpError(400, "invalid_type", expected);
  const unknown = Object.keys(body).find((field) => !fields.includes(field));
  if (unknown !== undefined)
    throw new HttpError(400, "unknown_field", `unknown field \`${unknown.slice(0, 64)}\`: ${expected}`);
  const missing = required.find((field) => !(field in body));
  if (missing) throw new HttpError(400, "missing_field", `missing field \`${missing}\`: ${expected}`);
  return body;
}

/** The handler for this action and method. */
export function route(actions, action, method) {
  if (!Object.hasOwn(actions, action)) {
    throw new HttpError(404, "not_found", `no such action: use one of ${Object.keys(actions).join(", ")}`);
  }
  const handler = actions[action];
  if (handler.method !== method) {
    throw new HttpError(405, "method_not_allowed", `use ${handler.method}`, { allow: handler.method });
  }
  return handler;
}

/** `tenant=acme` as a name and an id. */
export function parseGroup(text) {
  const [, name, id] = /^([\w.-]{1,64})=([\w.:@-]{1,128})$/.exec(text) ?? [];
  if (!id) throw new HttpError(400, "invalid_group", "a group is NAME=ID, of letters, digits and characters of `_.-`");
  return [name, id];
}
