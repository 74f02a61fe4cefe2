// A page of a log, without reading what lies before or after it.
//
// The log needs no index: each line holds its own `seq`, so the file can be searched by halves.

import fs from "node:fs";

const CHUNK_BYTES = 16 * 1024;
const NEWLINE = 10;

interface Line {
  text: string;
  /** Where the next line starts. */
  end: number;
}

/** The lines from position `start` up to `end`, of the first `size` bytes. */
export function readLines(path: string, size: number, start: number, end: number): string[] {
  const file = fs.openSync(path, "r");
  try {
    let { offset, position } = nearby(file, size, start);
    const page: string[] = [];
    for (const { text } of linesFrom(file, offset, size)) {
      if (position >= end) break;
      if (position++ >= start) page.push(text);
    }
    return page;
  } finally {
    fs.closeSync(file);
  }
}

/** The start of a line at or shortly before position `wanted`. */
function nearby(file: number, size: number, wanted: number): { offset: number; position: number } {
  let low = { offset: 0, position: 0 };
  for (let high = size; low.position < wanted && high - low.offset > CHUNK_BYTES; ) {
    const middle = Math.floor((low.offset + high) / 2);
    const [, whole] = linesFrom(file, middle, size);
    const seq = whole && seqOf(whole.text);
    if (whole && seq !== undefined && seq <= wanted) low = { offset: whole.end, position: seq };
    else high = middle;
  }
  return low;
}

/** A damaged line is no landmark. It is reported if it is part of the page. */
function seqOf(text: string): number | undefined {
  try {
    const { seq } = JSON.parse(text);
    return Number.isSafeInteger(seq) && seq > 0 ? seq : undefined;
  } catch {
    return undefined;
  }
}

function* linesFrom(file: number, offset: number, size: number): Generator<Line> {
  let rest = Buffer.alloc(0);
  while (offset < size) {
    const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - offset));
    const read = fs.readSync(file, chunk, 0, chunk.length, offset);
    if (read === 0) break;
    offset += read;
    rest = Buffer.concat([rest, chunk.subarray(0, read)]);
    for (let cut = rest.indexOf(NEWLINE); cut >= 0; cut = rest.indexOf(NEWLINE)) {
      const text = rest.toString("utf8", 0, cut);
      rest = rest.subarray(cut + 1);
      yield { text, end: offset - rest.length };
    }
  }
  if (rest.length > 0) yield { text: rest.toString("utf8"), end: offset };
}
