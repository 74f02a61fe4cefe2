// Mistakes that the user can mend. They are told in a line, without a stack trace.

/** An input could not be used. The exit code is 1. */
export class Failure extends Error {
  readonly lines: readonly string[];

  constructor(...lines: string[]) {
    super(lines.join("\n"));
    this.lines = lines;
  }
}

/** The command line makes no sense. The exit code is 2. */
export class UsageError extends Failure {
  readonly command: string;

  constructor(message: string, command = "") {
    super(message);
    this.command = command;
  }
}

function distance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((next[j] ?? 0) + 1, (row[j + 1] ?? 0) + 1, (row[j] ?? 0) + (a[i] === b[j] ? 0 : 1)));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

/** A hint to append to a message, or nothing when no known word is near. */
export function suggestion(word: string, known: readonly string[]): string {
  const gap = (other: string) => (word.length > 3 && other.startsWith(word) ? 1 : distance(word.toLowerCase(), other));
  const [nearest] = known.filter((other) => gap(other) <= 2).sort((a, b) => gap(a) - gap(b));
  return nearest === undefined ? "" : `; did you mean \`${nearest}\`?`;
}

const CAUSES: Record<string, string> = {
  ENOENT: "no such file or folder",
  ENOTDIR: "no such file or folder",
  EACCES: "permission denied",
  EPERM: "permission denied",
  EISDIR: "it is a folder, not a file",
  Z_BUF_ERROR: "the gzip data is cut off",
  Z_DATA_ERROR: "the gzip data is damaged",
};

export function causeOf(error: unknown): string {
  const { code = "", message } = error as NodeJS.ErrnoException;
  return CAUSES[code] ?? message;
}
