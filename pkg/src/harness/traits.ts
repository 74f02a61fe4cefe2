// Each coding agent's tools are described once, in its pack. A call carries its tool's entry, so
// that it is known under any policy, and the policy's own `tools` still win.

import type { Call } from "curbline";

export type Traits = NonNullable<Call["traits"]>;

/** `server` finds the MCP server in a tool's name. */
export function traitsIn(
  pack: { tools: Record<string, Traits> },
  server: RegExp,
): (tool: string) => Traits | undefined {
  return (tool) => {
    if (Object.hasOwn(pack.tools, tool)) return pack.tools[tool];
    const name = server.exec(tool)?.[1];
    return name === undefined ? undefined : { server: name };
  };
}
