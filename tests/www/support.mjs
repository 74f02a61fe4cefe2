// The built playground in real Chromium, served from a folder that is not the site's root.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, extname, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const PREFIX = "/some/deep/path/";
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

const site = mkdtempSync(join(tmpdir(), "curbline-www-"));
execFileSync(process.execPath, [fileURLToPath(new URL("../../www/build.mjs", import.meta.url)), "--out", site]);
const files = readdirSync(site);

const server = createServer(({ url }, response) => {
  const name = url === PREFIX ? "index.html" : files.find((file) => url === PREFIX + file);
  if (name) response.writeHead(200, { "content-type": TYPES[extname(name)] }).end(readFileSync(join(site, name)));
  else response.writeHead(404).end();
}).listen(0, "127.0.0.1");
await once(server, "listening");
export const home = `http://127.0.0.1:${server.address().port}${PREFIX}`;

const executablePath = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync);
const browser = await chromium.launch({ executablePath });

after(async () => {
  await browser.close();
  server.close();
  rmSync(site, { recursive: true, force: true });
});

export const settled = (page) => page.locator('body[aria-busy="false"]').waitFor();

/** Runs `act` on a fresh page. Any error, breach of the CSP or request for more than the site's files fails the test. */
export async function visit(act, { hash = "", ...options } = {}) {
  const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...options });
  context.setDefaultTimeout(120_000);
  const page = await context.newPage();
  const troubles = [];
  const own = [home, ...files.map((file) => home + file)];
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
  page.on("request", (request) => own.includes(request.url()) || troubles.push(`asked for ${request.url()}`));
  try {
    await page.goto(home + hash);
    await settled(page);
    await act(page, troubles);
    assert.deepEqual(troubles, []);
  } finally {
    await context.close();
  }
}

export async function drop(page, name, content) {
  const dataTransfer = await page.evaluateHandle(
    ([name, base64]) => {
      const data = new DataTransfer();
      data.items.add(new File([Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))], name));
      return data;
    },
    [name, Buffer.from(content).toString("base64")],
  );
  await page.dispatchEvent("main", "dragover", { dataTransfer });
  await page.dispatchEvent("#drop", "drop", { dataTransfer });
  await settled(page);
}

export const tones = (page, selector) =>
  page.locator(selector).evaluateAll((all) => all.map((each) => each.dataset.tone));
export const text = (page, selector) => page.locator(selector).innerText();
