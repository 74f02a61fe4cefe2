// The computer tool answers a batch of actions with one screenshot, which is each action's result and
// has no room for words. So an action that is refused is left out, with those that follow it.

import { type Computer, type ComputerTool, computerTool } from "@openai/agents";
import { mediaLine } from "../../kit/blocks.js";
import { type Admission, thrown } from "../../kit/referee.js";
import { Gate } from "./local-tools.js";
import type { Session } from "./session.js";

/** Each method of a computer, with the type of its action and the action's fields in the order of its parameters. */
const METHODS: Record<string, [type: string, ...fields: string[]]> = {
  click: ["click", "x", "y", "button"],
  doubleClick: ["double_click", "x", "y"],
  drag: ["drag", "path"],
  keypress: ["keypress", "keys"],
  move: ["move", "x", "y"],
  scroll: ["scroll", "x", "y", "scroll_x", "scroll_y"],
  type: ["type", "text"],
  wait: ["wait"],
};

type Action = { type: string } & Record<string, unknown>;
type Method = (...args: unknown[]) => unknown;

function describe(type: string, values: (field: string, index: number) => unknown) {
  const [, ...fields] = Object.values(METHODS).find(([each]) => each === type) ?? [];
  const args = { type, ...Object.fromEntries(fields.map((field, index) => [field, values(field, index)])) };
  return { args, ...((type === "wait" || type === "screenshot") && { traits: { readOnly: true, polls: true } }) };
}

export function guardComputer(session: Session, inner: ComputerTool): ComputerTool {
  const { referee } = session;
  const gate = new Gate(session, inner.name);
  const originals = new WeakMap<Computer, Computer>();

  function wrap(computer: Computer): Computer {
    /** The batch so far. */
    let batch: Admission[] = [];
    const invoke = (method: string, args: unknown[]) => (Reflect.get(computer, method) as Method).apply(computer, args);

    async function close(result: Parameters<typeof referee.settle>[1]): Promise<void> {
      const ran = batch.filter(({ action }) => action === "run");
      batch = [];
      for (const admission of ran) await referee.settle(admission, result);
    }

    async function act(method: string, type: string, args: unknown[]): Promise<unknown> {
      const admission = await gate.claim(describe(type, (_, index) => args[index]));
      if (batch.some(({ action }) => action !== "run")) {
        return admission.action === "run" ? referee.release(admission.call) : undefined;
      }
      batch.push(admission);
      try {
        return admission.action === "run" ? await invoke(method, args) : undefined;
      } catch (error) {
        await close(thrown(error));
        throw error;
      }
    }

    async function screenshot(...args: unknown[]): Promise<unknown> {
      // One that was not announced ends a batch, or has been approved.
      const call = describe("screenshot", () => undefined);
      if (gate.expects(call)) {
        const admission = await gate.claim(call);
        if (admission.action !== "run") {
          await close({});
          throw new Error(admission.message);
        }
        batch.push(admission);
      }
      try {
        const image = await invoke("screenshot", args);
        await close({ output: mediaLine(image) });
        return image;
      } catch (error) {
        await close(thrown(error));
        throw error;
      }
    }

    const proxy = new Proxy(computer, {
      get(target, key) {
        if (key === "screenshot") return screenshot;
        const [type] = (typeof key === "string" && Object.hasOwn(METHODS, key) && METHODS[key]) || [];
        if (type) return (...args: unknown[]) => act(String(key), type, args);
        const value: unknown = Reflect.get(target, key);
        return typeof value === "function" ? value.bind(target) : value;
      },
    });
    originals.set(proxy, computer);
    return proxy;
  }

  function wrapConfig(config: ComputerTool["computer"]): ComputerTool["computer"] {
    if (typeof config === "function") return async (args) => wrap(await config(args));
    if ("screenshot" in config) return wrap(config);
    return {
      create: async (args) => wrap(await config.create(args)),
      dispose: (args) => config.dispose?.({ ...args, computer: originals.get(args.computer) ?? args.computer }),
    };
  }

  return computerTool({
    ...inner,
    computer: wrapConfig(inner.computer),
    async needsApproval(context, action, id) {
      const { path, ...fields } = action as Action;
      const points = (path as { x: number; y: number }[] | undefined)?.map(({ x, y }) => [x, y]);
      const call = describe(action.type, (field) => (field === "path" ? points : fields[field]));
      return gate.announce(context, call, id, await inner.needsApproval(context, action, id));
    },
  });
}
