// The name of a run's folder.

export const PLAIN_NAME = /^[a-z0-9][a-z0-9_-]{0,99}$/;
const RESERVED_NAME = /^(con|prn|aux|nul|com\d|lpt\d)$/;
export const HASHED_NAME = /^\w{0,40}\+[0-9a-f]{32}$/;
/** Before a hashed name, it stands for the id of a folder that has no `id` file. */
export const BY_NAME = "./";

/** A plain id is its own name. Any other gets a hash, since file systems fold case and reserve names. */
export async function nameOf(runId: string): Promise<string> {
  if (PLAIN_NAME.test(runId) && !RESERVED_NAME.test(runId)) return runId;
  if (runId.startsWith(BY_NAME) && HASHED_NAME.test(runId.slice(BY_NAME.length))) return runId.slice(BY_NAME.length);
  // Loaded late: it would add milliseconds to the start of every hook process.
  const { createHash } = await import("node:crypto");
  const hash = createHash("sha256").update(runId, "utf16le").digest("hex").slice(0, 32);
  return `${runId.slice(0, 40).replace(/[^\w]/g, "_")}+${hash}`;
}
