// Logs and policies that are dropped or picked, read by the same readers as the command's.

import { parse } from "jsonc-parser";
import { type Run, readLog } from "../../pkg/src/harness/logs/index.js";
import { fields } from "../../pkg/src/harness/logs/json.js";
import { type Bytes, decodeText } from "../../pkg/src/harness/logs/text.js";
import { byId, h } from "./dom.js";
import { POLICY_KEYS } from "./editor/completion.js";

/** Not every browser can iterate a stream. */
async function* chunksOf(stream: ReadableStream<Uint8Array>): Bytes {
  const reader = stream.getReader();
  for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
}

async function* unpack(bytes: Bytes, codec: "gzip" | "zstd"): Bytes {
  if (codec === "zstd") throw new Error("a browser cannot read zstd; unpack the file first, with `zstd -d`");
  const packed: BlobPart[] = [];
  for await (const chunk of bytes) packed.push(chunk.slice());
  try {
    yield* chunksOf(new Blob(packed).stream().pipeThrough(new DecompressionStream("gzip")));
  } catch {
    throw new Error("the gzip data is cut off or damaged, or is several files joined");
  }
}

const POLICY_BYTES = 2 ** 20;

/** The text of a file whose keys are mostly a policy's. It may have mistakes, which the editor will show. */
export async function policyIn(file: File): Promise<string | undefined> {
  if (file.size > POLICY_BYTES) return undefined;
  try {
    const text = decodeText(new Uint8Array(await file.arrayBuffer())).replace(/\r\n?/g, "\n");
    const keys = Object.keys(fields(parse(text))).filter((key) => key !== "$schema");
    const known = keys.filter((key) => POLICY_KEYS.includes(key));
    return known.length > keys.length / 2 ? text : undefined;
  } catch {
    // The readers of logs say what is wrong with it.
    return undefined;
  }
}

export async function readFiles(files: readonly File[]): Promise<{ runs: Run[]; faults: string[] }> {
  const runs: Run[] = [];
  const faults: string[] = [];
  for (const file of files) {
    for await (const found of readLog(chunksOf(file.stream()), file.name, unpack)) {
      if ("fault" in found) faults.push(`${file.name}${found.line ? `, line ${found.line}` : ""}: ${found.fault}`);
      else runs.push(found);
    }
  }
  return { runs, faults };
}

export function setUpFiles(onFiles: (files: File[]) => void): void {
  const picker = byId("file", HTMLInputElement);
  byId("open").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    onFiles([...(picker.files ?? [])]);
    // Or picking the same file again, once it has grown, would not count as a change.
    picker.value = "";
  });

  const cover = byId("drop");
  const withFiles = (handle: (data: DataTransfer) => void) => (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    cover.hidden = event.type === "drop";
    handle(event.dataTransfer);
  };
  addEventListener(
    "dragover",
    withFiles((data) => {
      data.dropEffect = "copy";
    }),
  );
  addEventListener(
    "drop",
    withFiles((data) => onFiles([...data.files])),
  );
  cover.addEventListener("dragleave", () => {
    cover.hidden = true;
  });
}

export function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text.endsWith("\n") ? text : `${text}\n`]));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
