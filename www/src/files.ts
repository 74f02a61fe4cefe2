// Logs that are dropped or picked, read by the same readers as the command's.

import { type Run, readLog } from "../../pkg/src/harness/logs/index.js";
import type { Bytes } from "../../pkg/src/harness/logs/text.js";
import { byId } from "./dom.js";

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
