// The engine names a policy's mistake by its path. A person with an editor wants the line.

const TOKEN = /"(?:[^"\\\n]|\\.)*"|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|[{}[\],:]|[^\s"{}[\],:/]+/g;

/** Where each key and list item starts in JSON text that may hold comments. */
export function offsetsOfPaths(text: string): Map<string, number> {
  const found = new Map<string, number>();
  const open: { path: string; item: number | undefined }[] = [];
  let path = "";
  let fresh = false;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token.startsWith("/")) continue;
    const parent = open.at(-1);
    if (token === "}" || token === "]") open.pop();
    else if (fresh && parent) {
      const key = `${parent.path}${parent.path && "."}${token.slice(1, -1)}`;
      path = parent.item === undefined ? key : `${parent.path}[${parent.item++}]`;
      found.set(path, index);
    }
    if (token === "{" || token === "[") open.push({ path, item: token === "[" ? 0 : undefined });
    fresh = token === "{" || token === "[" || token === ",";
  }
  return found;
}

/** The line of each problem, from 1: that of its path or of the nearest parent, or the one in its message. */
export function linesOfProblems(
  text: string,
  problems: readonly { path?: string | undefined; message: string }[],
): (number | undefined)[] {
  const found = problems.some(({ path }) => path) ? offsetsOfPaths(text) : new Map<string, number>();
  return problems.map(({ path = "", message }) => {
    for (
      let end = path.length;
      end > 0;
      end = Math.max(path.lastIndexOf(".", end - 1), path.lastIndexOf("[", end - 1))
    ) {
      const offset = found.get(path.slice(0, end));
      if (offset !== undefined) return text.slice(0, offset).split("\n").length;
    }
    const named = /\bline (\d+)/.exec(message)?.[1];
    return named === undefined ? undefined : Number(named);
  });
}
