// Files, folders and standard input, as streams of bytes.

import { createReadStream, promises, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Bytes } from "../harness/logs/text.js";
import { causeOf, Failure } from "./errors.js";

export const nameOf = (path: string) => (path === "-" ? "<stdin>" : path);

export const place = (path: string, line?: number) => nameOf(path) + (line === undefined ? "" : `:${line}`);

export async function* bytesOf(path: string): Bytes {
  try {
    yield* path === "-" ? process.stdin : createReadStream(path);
  } catch (error) {
    throw new Error(causeOf(error));
  }
}

/** Far above any policy, state or key. It keeps a log that was given by mistake out of memory. */
export const SMALL_FILE_BYTES = 4 << 20;

export async function readSmallFile(path: string): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    // A stream would add milliseconds to every hook process.
    const file = path === "-" ? undefined : statSync(path);
    if (file?.isFile() && file.size <= SMALL_FILE_BYTES) return readFileSync(path);
    for await (const chunk of bytesOf(path)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > SMALL_FILE_BYTES) throw new Error("it is over 4 MiB, too large for a policy, a state or a key");
    }
  } catch (error) {
    throw new Failure(`${nameOf(path)}: ${causeOf(error)}`);
  }
  return Buffer.concat(chunks);
}

/** Fed by hand, because a piped stream that fails drops what it had already unpacked. */
export async function* unpack(bytes: Bytes, codec: "gzip" | "zstd"): Bytes {
  // Loaded late: it would add milliseconds to the start of every hook process.
  const zlib = await import("node:zlib");
  const create: typeof zlib.createGunzip | undefined =
    codec === "gzip" ? zlib.createGunzip : Reflect.get(zlib, "createZstdDecompress");
  if (!create)
    throw new Error("reading zstd needs Node 22.15 or later; or pipe it in: `zstdcat FILE | curbline replay -`");
  const stream = create({ chunkSize: 1 << 16 });
  const ready: Uint8Array[] = [];
  let settle: (error?: unknown) => void = () => {};
  stream.on("data", (chunk) => ready.push(chunk)).on("error", (error) => settle(error));
  async function* step(start: (done: (error?: unknown) => void) => void): Bytes {
    const error = await new Promise((resolve) => {
      settle = resolve;
      start(resolve);
    });
    yield* ready.splice(0);
    if (error) throw new Error(causeOf(error));
  }
  try {
    for await (const chunk of bytes) yield* step((done) => stream.write(chunk, done));
    if (!stream.readableEnded) yield* step((done) => stream.once("end", done).end());
  } finally {
    stream.destroy();
  }
}

export const isFolder = async (path: string) =>
  path !== "-" && (await promises.stat(path).catch(() => {}))?.isDirectory() === true;

/** The files under a folder, in a fixed order. A folder that cannot be listed comes as a failure. */
export async function* filesUnder(folder: string, visited = new Set<string>()): AsyncGenerator<string | Failure> {
  let names: string[];
  try {
    const real = await promises.realpath(folder);
    if (visited.has(real)) return;
    visited.add(real);
    names = (await promises.readdir(folder)).sort();
  } catch (error) {
    return yield new Failure(`${folder}: ${causeOf(error)}`);
  }
  for (const name of names) {
    if (name === ".git" || name === "node_modules" || name.startsWith("._")) continue;
    const path = join(folder, name);
    const kind = await promises.stat(path).catch(() => {});
    if (kind?.isDirectory()) yield* filesUnder(path, visited);
    // Reading a pipe or a socket could wait for ever. A broken link is left for the reader to report.
    else if (kind?.isFile() !== false) yield path;
  }
}
