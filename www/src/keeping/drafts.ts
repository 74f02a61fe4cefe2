// Every policy that the user has typed. Loading another one starts a new draft, so none is ever written over.

import { browserShelf, newId } from "./shelf.js";

export interface Draft {
  text: string;
  editedMs: number;
}

/** Returns the draft's id, which is new when none is given. */
export function keepDraft(text: string, id = newId()): string {
  browserShelf.set(`draft.${id}`, { text, editedMs: Date.now() } satisfies Draft);
  return id;
}

/** Newest first, and each text once. */
export function drafts(): Draft[] {
  const all = browserShelf.keys("draft.").flatMap((key) => browserShelf.get<Draft>(key) ?? []);
  all.sort((a, b) => b.editedMs - a.editedMs);
  return all.filter(({ text }, at) => all.findIndex((other) => other.text === text) === at);
}
