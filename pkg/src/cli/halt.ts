// `curbline halt` and `curbline resume`: the stop switch of a group.

import { openGroup } from "curbline";
import { UsageError } from "./errors.js";
import { parseGroup } from "./groups.js";
import { parseOptions } from "./options.js";
import { contentsOf, noRecord, personOf, STORE_HELP, STORE_OPTIONS, withStore } from "./store.js";
import { caution, dim, print, styled } from "./terminal.js";

const more = `  --by NAME           who gives the command, for the log (default: your user name)
${STORE_HELP}

A run is in a group when it was opened with \`groups: { NAME: "ID" }\`, or hooked with \`--group NAME=ID\`.

Exit code: 0 when it is done, 1 when the store cannot be used, 2 for a wrong command line.
`;

const HELP = {
  halt: `Stop every run of a group at its next call, and every new one, until \`curbline resume\`.

Usage: curbline halt NAME=ID --reason TEXT [--by NAME] [--store DIR|URL]

Options:
  --reason TEXT       why; each run's model and log are told
${more}`,
  resume: `Let the runs of a halted group go on.

Usage: curbline resume NAME=ID [--reason TEXT] [--by NAME] [--store DIR|URL]

Options:
  --reason TEXT       why, for the log
${more}`,
};

async function run(command: keyof typeof HELP, args: string[]): Promise<number> {
  const options = { reason: "string", by: "string", ...STORE_OPTIONS } as const;
  const operand = "a group, such as tenant=acme";
  const parsed = parseOptions(args, { command, help: HELP[command], options, operand, many: true });
  if (parsed === undefined) return 0;
  const { values, operands } = parsed;
  const [named, { reason }] = [operands.map((text) => parseGroup(text, command)), values];
  if (command === "halt" && !reason?.trim())
    throw new UsageError("`halt` needs `--reason`, which the models are told", command);
  const by = personOf(values, command);
  return withStore(values, async ({ store, name: where }) => {
    const unlogged = [];
    for (const { name, id } of named) {
      const [group, shown] = [openGroup({ store, name, id }), `${name}=${id}`];
      if ((await group.events({ limit: 1 })).length === 0) unlogged.push({ name, id });
      if (command === "halt") {
        await group.halt({ reason: reason ?? "", by });
        await print([
          [styled("alarm", `Halted ${shown}`), dim(` in ${where}`), ". Each of its runs stops at its next call."],
        ]);
      } else {
        const { halt } = await group.inspect();
        await group.resume({ reason, by });
        await print([
          [halt ? styled("green", `Resumed ${shown}`) : `${shown} was not halted`, dim(` in ${where}`), "."],
        ]);
      }
    }
    if (unlogged.length === 0) return 0;
    // Listed last, so that a large store does not delay the halt, whose own blob is then one.
    const contents = await contentsOf(store);
    for (const group of unlogged) {
      const blobs = contents.groups.get(`${group.name}=${group.id}`)?.blobs.length ?? 0;
      if (blobs <= (command === "halt" ? 1 : 0)) caution(noRecord(group, contents));
    }
    return 0;
  });
}

export const halt = { run: (args: string[]) => run("halt", args) };
export const resume = { run: (args: string[]) => run("resume", args) };
