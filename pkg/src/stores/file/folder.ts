// One run's folder, which several processes share.
//
// Node has no file lock that dies with its holder, and a lock file must be broken on a guess:
// too early loses an update, too late stalls every writer. So there is no lock. A run's folder has
//
//   state                       the blob
//   events.jsonl                the log
//   head.<count>.<id>.<bytes>   an empty file, named for the latest commit and the log's length
//   id                          the run's id as JSON, when the folder's name cannot spell it
//
// A writer stages `<count>.<id>.state` and `<count>.<id>.events`, then renames the head. That
// rename is the commit, and only one rival can make it, since a head's name never comes back.
// Whoever next looks at the folder moves the staged files into place, so a writer may die or stall
// at any point. Doing so twice is harmless: the events go to a fixed offset, and a rename works once.
//
// Only the listing that opens each operation is asynchronous, so that a mount that hangs times out.
// The rest is small and synchronous: thirty trips to the thread pool would lose most races.

import fs from "node:fs";
import { basename, join } from "node:path";
import { sameBytes } from "../../wasm/bytes.js";
import { damaged } from "../common.js";
import { ignoreMissing, list, moved, patiently, remove, unlessMissing } from "./system.js";

export const STATE = "state";
export const LOG = "events.jsonl";
export const ID = "id";
/** What the head is renamed to, so that no commit can follow, just before the folder goes. */
const DELETED = "deleted";
const HEAD = /^head\.(\d+)\.(\w+)\.(\d+)$/;
const STAGED = /^(\d+)\.(\w+)\.(?:state|events)$/;
/** A listing that races a rename can show no head, or two. */
const LISTINGS = 32;
/** Between listings, while another process is deleting the folder. */
const DELETION_WAIT_MS = 10;

interface Head {
  count: number;
  id: string;
  logBytes: number;
}

export class RunFolder {
  private readonly path: string;

  constructor(
    private readonly root: string,
    name: string,
    private readonly runId: string,
    private readonly fsync: boolean,
  ) {
    this.path = join(root, name);
  }

  /** The latest commit, once its files are in place. `undefined` when the run has no folder. */
  async settle(): Promise<Head | undefined> {
    for (let listing = 0; listing < LISTINGS; listing++) {
      const names = await list(this.path).catch(ignoreMissing);
      if (!names) return undefined;
      const heads = names.flatMap((name) => parseHead(name) ?? []);
      const head = heads[0];
      if (names.includes(DELETED)) await new Promise((resolve) => setTimeout(resolve, DELETION_WAIT_MS));
      if (!head || heads.length > 1) continue;
      this.finish(head);
      this.sweep(names, head);
      const log = unlessMissing(() => fs.statSync(this.at(LOG)));
      if (!log && !fs.existsSync(this.at(headName(head)))) continue;
      if (!log) throw this.damaged(`${LOG} is missing`);
      // Once this head is gone, a longer log is a rival's commit.
      if (log.size !== head.logBytes && fs.existsSync(this.at(headName(head)))) {
        throw this.damaged(`${LOG} holds ${log.size} bytes, and ${head.logBytes} were written`);
      }
      return head;
    }
    throw this.damaged("its folder does not hold exactly one `head` file");
  }

  /** `undefined` when the run has been deleted since it was settled. */
  state(): Uint8Array | undefined {
    const bytes = unlessMissing(() => fs.readFileSync(this.at(STATE)));
    if (!bytes && fs.existsSync(this.path)) throw this.damaged(`${STATE} is missing`);
    return bytes && new Uint8Array(bytes);
  }

  /** The folder appears whole or not at all, so one that lacks a file is damaged and never new. */
  create(state: Uint8Array, lines: Uint8Array): boolean {
    fs.mkdirSync(this.root, { recursive: true, mode: 0o700 });
    const draft = fs.mkdtempSync(join(this.root, ".new-"));
    try {
      this.write(join(draft, STATE), "wx", state);
      this.write(join(draft, LOG), "wx", lines);
      this.write(join(draft, headName({ count: 1, id: newId(), logBytes: lines.length })), "wx", new Uint8Array());
      if (basename(this.path) !== this.runId)
        this.write(join(draft, ID), "wx", Buffer.from(JSON.stringify(this.runId)));
      this.flushFolder(draft);
      // Windows gives one error for a folder that is busy and for one that is there already.
      patiently(
        () => fs.renameSync(draft, this.path),
        () => !fs.existsSync(this.path),
      );
    } catch (error) {
      fs.rmSync(draft, { recursive: true, force: true });
      if (fs.existsSync(this.path)) return false;
      throw error;
    }
    this.flushFolder(this.root);
    return true;
  }

  async replace(expected: Uint8Array, state: Uint8Array, lines: Uint8Array): Promise<boolean> {
    const head = await this.settle();
    if (!head || !sameBytes(this.state(), expected)) return false;
    const next = { count: head.count + 1, id: newId(), logBytes: head.logBytes + lines.length };
    const [stagedState, stagedEvents] = [this.staged(next, "state"), this.staged(next, "events")];
    try {
      this.write(stagedEvents, "wx", lines);
      this.write(stagedState, "wx", state);
      this.flushFolder(this.path);
      patiently(() => fs.renameSync(this.at(headName(head)), this.at(headName(next))));
    } catch (error) {
      remove(stagedState);
      remove(stagedEvents);
      ignoreMissing(error);
      return false;
    }
    this.flushFolder(this.path);
    this.finish(next);
    return true;
  }

  async delete(expected: Uint8Array | undefined): Promise<boolean> {
    if (expected) {
      const head = await this.settle();
      if (!head || !sameBytes(this.state(), expected)) return false;
      if (!moved(this.at(headName(head)), this.at(DELETED))) return false;
    }
    // Moved first, so that a run is never seen half removed.
    const bin = join(this.root, `.old-${newId()}`);
    if (!moved(this.path, bin)) return false;
    patiently(() => fs.rmSync(bin, { recursive: true, force: true }));
    return true;
  }

  /** Moves a commit's staged files into place. They are gone when someone else has done so. */
  private finish(head: Head): void {
    const lines = unlessMissing(() => fs.readFileSync(this.staged(head, "events")));
    if (!lines) return;
    unlessMissing(() => this.write(this.at(LOG), "r+", lines, head.logBytes - lines.length));
    unlessMissing(() => fs.renameSync(this.staged(head, "state"), this.at(STATE)));
    this.flushFolder(this.path);
    remove(this.staged(head, "events"));
  }

  /** Removes what was staged for a commit that a rival has won, by a writer that may be dead. */
  private sweep(names: string[], head: Head): void {
    for (const name of names) {
      const [, count, id] = STAGED.exec(name) ?? [];
      if (Number(count) <= head.count && id !== head.id) remove(this.at(name));
    }
  }

  private write(path: string, flags: "wx" | "r+", bytes: Uint8Array, offset = 0): void {
    const file = fs.openSync(path, flags, 0o600);
    try {
      for (let done = 0; done < bytes.length; ) {
        done += fs.writeSync(file, bytes, done, bytes.length - done, offset + done);
      }
      if (this.fsync) fs.fsyncSync(file);
    } finally {
      fs.closeSync(file);
    }
  }

  private flushFolder(path: string): void {
    // Windows cannot flush a directory.
    if (!this.fsync || process.platform === "win32") return;
    const folder = fs.openSync(path, "r");
    try {
      fs.fsyncSync(folder);
    } finally {
      fs.closeSync(folder);
    }
  }

  at(name: string): string {
    return join(this.path, name);
  }

  private staged(head: Head, part: "state" | "events"): string {
    return this.at(`${head.count}.${head.id}.${part}`);
  }

  private damaged(what: string): Error {
    return damaged(this.runId, `${what} (${this.path})`);
  }
}

function newId(): string {
  return `${process.pid}_${Math.random().toString(36).slice(2)}`;
}

function headName({ count, id, logBytes }: Head): string {
  return `head.${count}.${id}.${logBytes}`;
}

function parseHead(name: string): Head | undefined {
  const [, count, id, logBytes] = HEAD.exec(name) ?? [];
  return id === undefined ? undefined : { count: Number(count), id, logBytes: Number(logBytes) };
}
