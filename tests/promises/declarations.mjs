// The public TypeScript API as one text: what each entry exports, and every type that it mentions.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const NAME = /^(?:export )?(?:declare )?(?:function|const|class|interface|type) (\w+)/;

/** A declaration file's top-level statements, without comments. */
function statements(path) {
  const text = readFileSync(path, "utf8").replace(/\/\*[\s\S]*?\*\/|^\/\/.*$/gm, "");
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  return lines.join("\n").split(/\n(?=[a-z])/);
}

export function publicApi(root) {
  const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const folder = join(root, "dist/types/esm");
  const files = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".d.ts"));
  const all = files.flatMap((name) => statements(join(folder, name)));
  const named = Map.groupBy(all, (text) => text.match(NAME)?.[1]);

  const sections = [];
  const generated = statements(join(folder, "generated/types.d.ts"));
  const kept = new Set(generated);
  for (const [subpath, target] of Object.entries(exports)) {
    const types = (target.import ?? target.default)?.types;
    const own = types ? statements(join(root, types)).filter((text) => text.startsWith("export ")) : [];
    sections.push([`// ${subpath}`, ...own.map((text) => text.replace(/ from ".*";$/, ";"))].join("\n"));
    const pending = [...own];
    for (const text of own) kept.add(text);
    for (const text of pending) {
      // Only a list of re-exports can name a function or a constant that is public.
      const words = text.match(NAME.test(text) ? /\b[A-Z]\w+/g : /\w+(?=,| })/g) ?? [];
      for (const found of words.flatMap((word) => named.get(word) ?? []).filter((other) => !kept.has(other))) {
        kept.add(found);
        pending.push(found);
      }
    }
    sections.push(...pending.slice(own.length).sort());
  }
  return `${[...sections, "// generated from the Rust types", ...generated].join("\n")}\n`;
}
