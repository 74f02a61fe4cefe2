// Every policy that the user has typed. Loading another one starts a new draft, so none is ever written over.

import { browserShelf, newId } from "./shelf.js";

export interface Draft {
  text: string;
  editedMs: number;
}

/**
 * Stores an edit of `before`, and returns its draft's id. It is a new draft if that one has moved on since: in another
 * tab, or further on in this one's history.
 */
export function keepDraft(text: string, before?: { draft?: string | undefined; policy: string }): string {
  const isCurrent = browserShelf.get<Draft>(`draft.${before?.draft}`)?.text === before?.policy;
  const id = (isCurrent && before?.draft) || newId();
  browserShelf.set(`draft.${id}`, { text, editedMs: Date.now() } satisfies Draft);
  return id;
}

/** Newest first, and each text once. */
export function drafts(): Draft[] {
  const all = browserShelf.keys("draft.").flatMap((key) => browserShelf.get<Draft>(key) ?? []);
  all.sort((a, b) => b.editedMs - a.editedMs);
  return all.filter(({ text }, at) => all.findIndex((other) => other.text === text) === at);
}
