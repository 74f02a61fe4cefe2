// Other programs' logs promise no shape, so every field is looked at before it is used.

export type Fields = { readonly [key: string]: unknown };

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fields(value: unknown): Fields {
  return isFields(value) ? value : {};
}

/** The objects in a list. */
export function objects(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isFields) : [];
}

export function string(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function integer(value: unknown): number | undefined {
  return typeof value === "number" && Number.isSafeInteger(value) ? value : undefined;
}

export function identifier(value: unknown): string | undefined {
  return typeof value === "number" ? String(value) : string(value);
}

/** JSON that was stored as text. What does not parse stays text, as the model wrote it. */
export function unpacked(value: unknown): unknown {
  if (typeof value !== "string") return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

/** A message's content, which is text or a list of blocks. */
export function textOf(content: unknown): string {
  if (content === undefined || content === null) return "";
  if (typeof content === "string") return content;
  const blocks: unknown[] = Array.isArray(content) ? content : [content];
  // A block that is not text is kept whole: two different screenshots must not look like one result.
  const text = (block: unknown) => (typeof block === "string" ? block : fields(block).text);
  return blocks.map((block) => (typeof text(block) === "string" ? text(block) : JSON.stringify(block))).join("\n");
}

/** The words in a message's content, without its calls, images and reasoning. */
export function proseOf(content: unknown): string | undefined {
  if (typeof content === "string") return string(content);
  return string(
    objects(content)
      .flatMap((block) => (block.thought ? [] : (string(block.text) ?? [])))
      .join("\n"),
  );
}

/** An ISO date or a Unix time, in milliseconds. */
export function timeOf(value: unknown): number | undefined {
  // As milliseconds 1e11 is in 1973, and as seconds it is in 5138.
  if (typeof value === "number") return value >= 0 ? Math.round(value < 1e11 ? value * 1000 : value) : undefined;
  if (typeof value !== "string" || !/^\d{4}-\d\d-\d\d[T ]\d/.test(value)) return undefined;
  // Without a zone the parser would take the machine's, and a replay would differ from place to place.
  const ms = Date.parse(value.replace(" ", "T") + (/(Z|[+-]\d\d:?\d\d)$/.test(value) ? "" : "Z"));
  return ms >= 0 ? ms : undefined;
}

export function millis(seconds: unknown): number | undefined {
  return typeof seconds === "number" && seconds >= 0 ? Math.round(seconds * 1000) : undefined;
}

type Loose<T> = { [K in keyof T]: T[K] | undefined };

/** `value` without the fields that are undefined. */
export function defined<T extends object>(value: Loose<T>): T {
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as T;
}
