// The known word that a mistyped one was meant to be.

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
