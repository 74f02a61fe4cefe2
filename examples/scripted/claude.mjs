// A stand-in for the Messages API on loopback, scripted as in ai.mjs. Claude Code runs for real, in
// a throwaway home, with none of the caller's environment and with all optional traffic off.
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";

let ids = 0;

/** Gives `options` for `query`, and `close` for afterwards. */
export async function scriptedApi(script, tokens = {}) {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST" || !/^\/v1\/messages(\?|$)/.test(request.url)) return response.writeHead(404).end();
    const body = await json(request);
    response.writeHead(200, { "content-type": "text/event-stream" });
    // Requests without tools are Claude Code's own, such as for a title.
    const next = body.tools?.length ? script(...news(body.messages), body) : "ok";
    for (const event of events(next, tokens))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const home = realpathSync(mkdtempSync(join(tmpdir(), "curbline-claude-")));
  const cwd = join(home, "project");
  mkdirSync(cwd);
  const env = {
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: home,
    TMPDIR: home,
    CLAUDE_CONFIG_DIR: join(home, "config"),
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}`,
    ANTHROPIC_API_KEY: "FAKE-KEY-FOR-A-SCRIPTED-MODEL",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
    DISABLE_TELEMETRY: "1",
    DISABLE_ERROR_REPORTING: "1",
    DISABLE_AUTOUPDATER: "1",
  };
  return {
    options: { cwd, env, settingSources: [], strictMcpConfig: true, permissionMode: "default" },
    close() {
      server.close();
      server.closeAllConnections();
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

function news(messages) {
  const since = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const blocks = since.flatMap(({ content }) => (typeof content === "string" ? [{ text: content }] : content));
  return [blocks.map(textOf), blocks];
}

function textOf({ text, content = [] }) {
  return text ?? (typeof content === "string" ? content : content.map(textOf).join("\n"));
}

function* events(next, { input = 1, cached = 0, output = 1 }) {
  const done = typeof next === "string";
  const usage = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: output };
  const message = { id: `msg_${++ids}`, type: "message", role: "assistant", model: "scripted", content: [], usage };
  yield { type: "message_start", message };
  for (const [index, part] of [next].flat().entries()) {
    const block = done
      ? { type: "text", text: "" }
      : { type: "tool_use", id: `toolu_${++ids}`, name: part.tool, input: {} };
    const delta = done
      ? { type: "text_delta", text: part }
      : { type: "input_json_delta", partial_json: JSON.stringify(part.args ?? {}) };
    yield { type: "content_block_start", index, content_block: block };
    yield { type: "content_block_delta", index, delta };
    yield { type: "content_block_stop", index };
  }
  yield { type: "message_delta", delta: { stop_reason: done ? "end_turn" : "tool_use" }, usage };
  yield { type: "message_stop" };
}
