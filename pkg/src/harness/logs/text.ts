// From the bytes of a file to its lines, without holding the file: compression and UTF-16 are told by
// the first bytes, never by the name.

export type Bytes = AsyncIterable<Uint8Array>;
/** Passed in, because Node's zlib reads files that were joined with `cat` and a browser's does not. */
export type Unpack = (bytes: Bytes, codec: "gzip" | "zstd") => Bytes;

/** The first bytes, and a stream that still has them. */
async function peek(bytes: Bytes): Promise<[Uint8Array, Bytes]> {
  const source = bytes[Symbol.asyncIterator]();
  const taken: Uint8Array[] = [];
  const head: number[] = [];
  while (head.length < 4) {
    const next = await source.next();
    if (next.done) break;
    taken.push(next.value);
    head.push(...next.value.subarray(0, 4));
  }
  async function* whole(): Bytes {
    try {
      yield* taken;
      for (let next = await source.next(); !next.done; next = await source.next()) yield next.value;
    } finally {
      await source.return?.();
    }
  }
  return [Uint8Array.from(head), whole()];
}

/** JSON starts with an ASCII character, so a zero byte beside it means UTF-16 even without a mark. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return "utf-8";
}

/** A small file, such as a policy, where a misread letter would change a rule. */
export function decodeText(bytes: Uint8Array): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const line = new TextDecoder(encoding).decode(bytes).split("\ufffd", 1).join().split("\n").length;
    throw new Error(`line ${line} is not valid ${encoding.toUpperCase()}; save the file as UTF-8`);
  }
}

/** The lines, in batches. The last one may be unfinished. */
export async function* linesOf(bytes: Bytes, unpack: Unpack): AsyncGenerator<string[]> {
  let [head, stream] = await peek(bytes);
  const starts = (...magic: number[]) => magic.every((byte, at) => head[at] === byte);
  const codec = starts(0x1f, 0x8b) ? "gzip" : starts(0x28, 0xb5, 0x2f, 0xfd) ? "zstd" : undefined;
  if (codec) [head, stream] = await peek(unpack(stream, codec));
  const decoder = new TextDecoder(encodingOf(head));
  let unfinished = "";
  let afterReturn = false;
  for await (const chunk of stream) {
    const text = decoder.decode(chunk, { stream: true });
    if (text === "") continue;
    const lines = text.slice(afterReturn && text.startsWith("\n") ? 1 : 0).split(/\r\n?|\n/);
    afterReturn = text.endsWith("\r");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield lines;
  }
  unfinished += decoder.decode();
  if (unfinished !== "") yield [unfinished];
}
