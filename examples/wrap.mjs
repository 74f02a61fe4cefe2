// Guards a hand-written agent loop whose model is stuck. Run: node examples/wrap.mjs
import { CurblineRefusal, createGuard } from "curbline";
import { onVerdict } from "./scripted/log.mjs";

const model = (_messages) => ({ query: "refund policy" });
const messages = ["Find our refund policy."];

const guard = createGuard();
const search = guard.wrap("search", async ({ query }) => `No page matches "${query}".`, {
  retry: true,
  call: () => ({ turn: messages.length }),
  onVerdict,
});

try {
  for (;;) messages.push(await search.forModel(model(messages)));
} catch (error) {
  if (!(error instanceof CurblineRefusal)) throw error;
  console.log(`The run was halted: ${error.verdict?.reason}`);
}
