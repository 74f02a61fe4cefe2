// The natural JSON form of each kind of value that JSON lacks.
//
// Text inside such a value stays text, so that the rules on arguments still see it.

export interface Natural {
  /** JSON at its top level. Its members may need converting in turn. */
  form: unknown;
  /** What sets the value apart from that JSON. Absent when nothing does. */
  lost?: string;
}

type Fields = Record<string, unknown>;

/** `limit` caps the items that are copied out of a typed array. */
export function natural(value: unknown, limit: number): Natural {
  if (value === undefined) return { form: null, lost: "undefined" };
  if (typeof value === "function") return { form: "[function]", lost: `a function ${identity(value)}` };
  if (typeof value === "symbol") return { form: String(value), lost: `a symbol ${identity(value)}` };
  if (typeof value !== "object" || value === null) return { form: String(value), lost: `a ${typeof value}` };
  if (Array.isArray(value)) return { form: value };

  // Tags, unlike `instanceof`, hold for values from another realm, such as a test runner's sandbox.
  const tag = tagOf(value);
  if (tag === "Object" && isPlain(value)) return { form: value };
  if (tag === "Error" || value instanceof Error) return { form: errorFields(value as Error), lost: "an Error" };
  const lost = `an instance of ${String(value.constructor?.name ?? tag).slice(0, 40)}`;
  if (ArrayBuffer.isView(value) || tag.endsWith("ArrayBuffer")) return { form: numbers(value, limit), lost };
  switch (tag) {
    case "Map":
    case "Headers":
    case "URLSearchParams":
    case "FormData": {
      const entries = [...(value as Map<unknown, unknown>)];
      const fields = entries.every(([key]) => typeof key === "string") && Object.fromEntries(entries);
      return { form: fields && Object.keys(fields).length === entries.length ? fields : entries, lost };
    }
    case "Response":
      if (!isFailedResponse(value)) break;
      return { form: { ok: false, status: value.status, headers: retryHeaders(value.headers) }, lost };
    case "Set":
      return { form: [...(value as Set<unknown>)], lost };
    case "RegExp":
    case "String":
    case "Number":
    case "Boolean":
    case "BigInt":
      return { form: String(value), lost };
  }
  const { toJSON } = value as Fields;
  if (typeof toJSON === "function") return { form: toJSON.call(value) ?? null, lost };
  // With no fields to show, such as a Promise, only its identity tells it from another.
  return { form: value, lost: Object.keys(value).length > 0 ? lost : `${lost} ${identity(value)}` };
}

/** The text with U+FFFD for each lone surrogate. */
export function wellFormed(text: string): string {
  return text.toWellFormed ? text.toWellFormed() : text.replace(/\p{Surrogate}/gu, "\ufffd");
}

export function isBytes(value: unknown): value is Uint8Array {
  return value instanceof Uint8Array || (ArrayBuffer.isView(value) && tagOf(value) === "Uint8Array");
}

/** The body of a `Response` can be read only once, and is the caller's. */
export function isFailedResponse(value: unknown): value is { status: number; headers: unknown } {
  if (typeof value !== "object" || value === null || tagOf(value) !== "Response") return false;
  return (value as { status: number }).status >= 400;
}

function tagOf(value: object): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

function isPlain(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

const identities = new WeakMap<WeakKey, number>();
let identityCount = 0;

function identity(value: WeakKey): number | undefined {
  // A registered symbol is known by its name, and cannot be a weak key.
  if (typeof value === "symbol" && Symbol.keyFor(value) !== undefined) return undefined;
  if (!identities.has(value)) identities.set(value, ++identityCount);
  return identities.get(value);
}

function numbers(value: object, limit: number): unknown[] {
  let items = value as Uint8Array;
  if (!ArrayBuffer.isView(value)) items = new Uint8Array(value as ArrayBuffer);
  else if (!("length" in value)) items = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  // Each item takes a digit and a comma at least, so what is kept is past the limit too.
  return Array.from(items.subarray(0, limit / 2 + 1));
}

/** Fields that HTTP clients hang on an error. They hold sockets and credentials, and say nothing of the failure. */
const BAGGAGE = new Set(["stack", "request", "req", "res", "config", "options", "socket", "requestBodyValues"]);
/** Fields that are often inherited or not enumerable. */
const HIDDEN = ["message", "code", "errno", "status", "statusCode", "cause", "errors"];

function errorFields(error: Error): Fields {
  const source = error as unknown as Fields;
  const fields: Fields = Object.create(null);
  for (const key of [...HIDDEN, ...Object.keys(error)]) {
    if (!BAGGAGE.has(key)) Object.defineProperty(fields, key, { get: () => source[key], ...REPLACEABLE });
  }
  const set = (key: string, value: unknown) => Object.defineProperty(fields, key, { value, ...REPLACEABLE });
  // A subclass that does not set `name` is still known by its class.
  const name = error.name === "Error" ? error.constructor?.name || error.name : error.name;
  if (source.type !== undefined && source.type !== name) set("errorType", source.type);
  set("type", name);
  set("name", undefined);
  for (const key of ["headers", "responseHeaders"]) set(key, retryHeaders(source[key]));
  // `execSync` gives what the process printed as bytes, and once more in `output`.
  if ("pid" in source && "stderr" in source) {
    for (const key of ["stdout", "stderr"]) if (isBytes(source[key])) set(key, new TextDecoder().decode(source[key]));
    set("output", undefined);
  }
  if (typeof source.response === "object" && source.response !== null) {
    const { status, statusCode, headers, data } = source.response as Fields;
    set("response", { status, statusCode, headers: retryHeaders(headers), data });
  }
  return fields;
}

const REPLACEABLE = { enumerable: true, configurable: true };

function retryHeaders(headers: unknown): Fields | undefined {
  if (typeof headers !== "object" || headers === null) return undefined;
  const entries = Symbol.iterator in headers ? [...(headers as Map<string, unknown>)] : Object.entries(headers);
  const kept = entries.filter(([name]) => /^retry-after(-ms)?$|rate-?limit/i.test(name));
  return kept.length > 0 ? Object.fromEntries(kept.map(([name, value]) => [name.toLowerCase(), value])) : undefined;
}
