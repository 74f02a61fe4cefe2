// The client's requests that await an answer, by id.
//
// A server may not echo an id as it was written: one in JavaScript rounds a big number. An answer
// that matched nothing would pass unguarded, so an exact match is tried first and then a loose one.

export class Requests<Entry> {
  readonly #byId = new Map<string, { id: string; entry: Entry }[]>();

  get isEmpty(): boolean {
    return this.#byId.size === 0;
  }

  /** Ids are JSON text. */
  add(id: string, entry: Entry): void {
    this.#byId.set(loose(id), [...(this.#byId.get(loose(id)) ?? []), { id: exact(id), entry }]);
  }

  /** The entry with just this id. */
  get(id: string): Entry | undefined {
    return this.#byId.get(loose(id))?.find((each) => each.id === exact(id))?.entry;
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
