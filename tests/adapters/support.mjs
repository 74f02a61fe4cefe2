import assert from "node:assert/strict";
import { createGuard } from "curbline";

export const SECRET = "ghp_FAKE0FAKE1FAKE2FAKE3FAKE4FAKE5FAKE6xy";
/** One red pixel. */
export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

export const call = (tool, text = "") => ({ tool, args: { text } });
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** A model that makes each turn's calls and then says "Done.". `shown[n]` is what it got for turn n, and `raw[n]` as sent. */
export function play(turns) {
  let next = 0;
  const script = (texts, raw) => {
    if (next > 0) {
      script.shown.push(texts.join("\n"));
      script.raw.push(raw);
    }
    return turns[next++] ?? "Done.";
  };
  return Object.assign(script, { shown: [], raw: [] });
}

/** A conversation on one runtime. Each time it asks for the guard, it gets a new one from the last one's blob. */
export async function converse(t, driver, { tools = {}, policy = {}, guarded = true, openGuard, usage, options } = {}) {
  const ran = [];
  const verdicts = [];
  const counted = Object.entries(tools).map(([name, fn]) => [
    name,
    async ({ text }) => {
      ran.push(`${name} ${text}`.trim());
      return fn(text);
    },
  ]);
  let guard;
  function reopen() {
    if (guarded) guard = createGuard({ policy, state: guard?.state });
    return guard;
  }
  const chat = await driver({
    t,
    policy,
    usage,
    tools: Object.fromEntries(counted),
    options: { ...options, onVerdict: (verdict, subject) => verdicts.push({ ...verdict, ...subject }) },
    openGuard: openGuard ?? reopen,
  });
  return {
    inspect: () => guard.inspect(),
    ...chat,
    ran,
    verdicts,
    async send(turns, answer = () => assert.fail("nobody should be asked"), more = undefined) {
      const script = typeof turns === "function" ? turns : play(turns);
      return { end: await chat.send("Please go on.", script, answer, more), shown: script.shown, raw: script.raw };
    },
  };
}
