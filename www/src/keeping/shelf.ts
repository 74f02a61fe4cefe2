// Small values that outlive the page. Where the browser will not store them, they last until it closes.

const PREFIX = "curbline.";

class Shelf {
  readonly #storage: () => Storage;
  readonly #unstored = new Map<string, string>();
  /** Called when a value could not be stored. */
  onFull = () => {};

  constructor(storage: () => Storage) {
    this.#storage = storage;
  }

  /** Even naming the storage throws where the user has blocked it. */
  #use<T>(act: (storage: Storage) => T): T | undefined {
    try {
      return act(this.#storage());
    } catch {
      return undefined;
    }
  }

  get<T>(key: string): T | undefined {
    const unstored = this.#unstored.get(key);
    if (unstored !== undefined) return JSON.parse(unstored);
    return this.#use((storage) => JSON.parse(storage.getItem(PREFIX + key) ?? "null") ?? undefined);
  }

  set(key: string, value: unknown): void {
    const text = JSON.stringify(value);
    try {
      this.#storage().setItem(PREFIX + key, text);
      this.#unstored.delete(key);
    } catch {
      this.#unstored.set(key, text);
      this.onFull();
    }
  }

  delete(key: string): void {
    this.#unstored.delete(key);
    this.#use((storage) => storage.removeItem(PREFIX + key));
  }

  /** The keys that start with `start`, in order. */
  keys(start = ""): string[] {
    const stored = (this.#use(Object.keys) ?? []).filter((key) => key.startsWith(PREFIX));
    const all = new Set([...stored.map((key) => key.slice(PREFIX.length)), ...this.#unstored.keys()]);
    return [...all].filter((key) => key.startsWith(start)).sort();
  }

  clear(): void {
    for (const key of this.keys()) this.delete(key);
  }
}

export const browserShelf = new Shelf(() => localStorage);
export const tabShelf = new Shelf(() => sessionStorage);

/** Later ones sort later, and two tabs never make the same. */
export const newId = () => `${Date.now().toString(36)}-${Math.random().toString(36).slice(2, 8)}`;
