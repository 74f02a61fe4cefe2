// The client's requests that await an answer, by id.
//
// A server may not echo an id as it was written: one in JavaScript rounds a big number. An answer
// that matched nothing would pass unguarded, so an exact match is tried first and then a loose one.

/** A cancelled request is rarely answered, and then at once. */
const MOST_CANCELLED = 64;

export class Requests<Entry> {
  readonly #cancelled: [id: string, entry: Entry][] = [];
  readonly #byId = new Map<string, { id: string; entry: Entry }[]>();

  /** Ids are JSON text. */
  add(id: string, entry: Entry): void {
    this.#byId.set(loose(id), [...(this.#byId.get(loose(id)) ?? []), { id: exact(id), entry }]);
  }

  /** The entry with just this id. */
  get(id: string): Entry | undefined {
    return this.#byId.get(loose(id))?.find((each) => each.id === exact(id))?.entry;
  }

  /** Keeps an entry only until enough others have been cancelled after it. */
  cancel(id: string): void {
    const entry = this.get(id);
    if (entry === undefined) return;
    this.#cancelled.push([id, entry]);
    for (const [oldId, old] of this.#cancelled.splice(0, this.#cancelled.length - MOST_CANCELLED)) {
      if (this.get(oldId) === old) this.take(oldId);
    }
  }

  /** Removes the entry that an answer with this id is for. */
  take(id: string): Entry | undefined {
    const alike = this.#byId.get(loose(id)) ?? [];
    const [taken] = alike.splice(
      Math.max(
        0,
        alike.findIndex((each) => each.id === exact(id)),
      ),
      1,
    );
    if (alike.length === 0) this.#byId.delete(loose(id));
    return taken?.entry;
  }
}

function loose(id: string): string {
  return /^[[{]/.test(id) ? "structured" : String(JSON.parse(id));
}

function exact(id: string): string {
  return id.startsWith('"') ? JSON.stringify(JSON.parse(id)) : id;
}
