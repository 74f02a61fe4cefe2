import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { inspect, loadPolicy } from "curbline";
import { drop, home, settled, text, tones, visit } from "./support.mjs";

const bash = (command, output) => ({ call: { tool: "bash", args: { command } }, result: { output, exitCode: 0 } });
const story = async (page) => (await tones(page, "#overview i")).join(" ");
const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

async function edit(page, policy) {
  await page.fill("#policy", policy);
  await settled(page);
}

test("it opens on a refusal, with the policy's whole chain and a linked loop", () =>
  visit(async (page) => {
    const { gates } = inspect(loadPolicy(await page.inputValue("#policy")), undefined);
    assert.deepEqual(await page.locator(".gate").evaluateAll((all) => all.map((each) => each.dataset.gate)), gates);
    const stop = gates.indexOf("refuse_commands");
    const expected = gates.map((_, at) => (at < stop ? "allow" : at === stop ? "refuse" : "skipped"));
    assert.deepEqual(await tones(page, ".chain li"), expected);
    assert.match(await text(page, ".callout"), /git reset --hard/);
    assert.match(await text(page, "#advice blockquote"), /git reset --hard/);
    assert.match(await text(page, "#state"), /\d+ bytes[\s\S]* of 400/);
    assert.match(await text(page, "#events li:first-child"), /refusal/);
    assert.deepEqual(
      (await page.locator(".rail b").allTextContents()).map((each) => each.at(-1)),
      [..."ABAB"],
    );
    await page.locator(".gate").last().click();
    assert.match(await text(page, ".callout"), /not reached/);
    await page.locator('.step[data-tone="failed"]').click();
    assert.match(await text(page, "#advice"), /contract repair required/);
  }));

test("each example shows what it says", () =>
  visit(async (page) => {
    const stories = {
      abab: /^note (allow )+(warn )+(refuse )+halt( halt)*$/,
      forbidden: /^note allow refuse allow refuse refuse allow allow$/,
      budget: /^note (allow )+(warn )*(refuse )+allow$/,
      retries: /^note (failed )+(warn )*(refuse )+allow$/,
      circuit: /^allow note refuse allow note failed refuse note allow$/,
      done: /^note allow allow failed refuse \w+ refuse allow allow allow$/,
      healthy: /^note( allow| failed)+ allow allow$/,
    };
    for (const [id, shape] of Object.entries(stories)) {
      await page.selectOption("#story", id);
      await settled(page);
      assert.match(await story(page), shape, id);
    }
  }));

test("an edit judges the run again, and a mistake is shown on its line", () =>
  visit(async (page) => {
    await edit(page, '{ "allowTools": ["read_file"] }');
    const judged = await story(page);
    assert.match(judged, /^note refuse allow/);
    await edit(page, '{\n  // a comment\n  "alowTools": [],\n}');
    assert.match(await text(page, "#problems"), /Line 3 .*did you mean allowTools/);
    assert.match(await text(page, ".mistaken"), /alowTools/);
    assert.equal(await story(page), judged);
  }));

test("a preset changes one key of the text", () =>
  visit(
    async (page) => {
      await edit(page, '{\n  // "preset": "kept"\n  "mode": "shadow"\n}');
      assert.match(await text(page, "#verdict"), /Refused[\s\S]*shadow mode/);
      for (const name of ["strict", "none"]) await page.getByRole("button", { name, exact: true }).click();
      await settled(page);
      assert.equal(
        await page.inputValue("#policy"),
        '{\n  // "preset": "kept"\n  "preset": "none",\n  "mode": "shadow"\n}',
      );
      assert.match(await story(page), /^note( allow)+$/);
    },
    { hash: "#story=abab" },
  ));

test("a link brings back an example and its policy, and a stale one falls back", () =>
  visit(async (page) => {
    const policy = '{ "refusePatterns": ["é+ & #"] }';
    await page.selectOption("#story", "budget");
    await edit(page, policy);
    await page.click("#share");
    await page.getByText("Copied a link").waitFor();
    const open = async (address) => {
      await page.goto("about:blank");
      await page.goto(address);
      await settled(page);
      return [await page.inputValue("#story"), await page.inputValue("#policy")];
    };
    assert.deepEqual(await open(await page.evaluate(() => navigator.clipboard.readText())), ["budget", policy]);
    assert.deepEqual(await open(`${home}#story=gone&policy=%7B%`), ["stuck", "{%"]);
    assert.match(await text(page, "#verdict"), /Refused/);
  }));

test("a call is added by hand", () =>
  visit(async (page) => {
    await page.click("#add");
    await page.fill("#call-args", "{oops");
    await page.click("[type=submit]");
    assert.match(await text(page, "#call-problem"), /not JSON/);
    await page.fill("#call-args", "{}");
    await page.fill("#call-tool", "send_email");
    await page.keyboard.press("Enter");
    await settled(page);
    assert.match(await text(page, "#verdict"), /Refused\s+Call 9 · send_email/);
    assert.match(await text(page, ".callout"), /allow tools/);
  }));

test("a dropped log is replayed, its bad line is named, and none of it reaches the address", () =>
  visit(async (page) => {
    const runs = [
      { id: "private-1", steps: Array(9).fill(bash("cat private", "private")) },
      { id: "private-2", steps: [] },
    ];
    await page.waitForURL(/story=/);
    await drop(page, "private.bin", gzipSync(`${runs.map((run) => JSON.stringify(run)).join("\n")}\n{"id":`));
    assert.equal(await text(page, "#title"), "private-1");
    assert.match(await story(page), /^(allow )+(warn )+refuse/);
    assert.ok((await page.locator(".rail b").count()) >= 4);
    assert.match(await text(page, "#notice"), /line 3: .*cut off/);
    await page.waitForURL(home);
    await page.click("#share");
    await page.getByText("Copied a link").waitFor();
    assert.doesNotMatch(page.url() + (await page.evaluate(() => navigator.clipboard.readText())), /private/);
    await page.selectOption("#story", { label: "private-2" });
    assert.match(await text(page, "#verdict"), /no steps/);
    await page.setInputFiles("#file", { name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("hello") });
    await page.getByText("unknown format").waitFor();
    assert.equal(await text(page, "#title"), "private-2");
  }));

test("a log full of markup is only ever text, and its secrets are masked", () =>
  visit(
    async (page) => {
      const markup = `</pre><img src=x onerror="window.ran=1"><script>window.ran=1</script>\`<a href=x>\`\u202e${"w".repeat(99)}`;
      const call = { tool: markup, agent: markup, args: { [markup]: markup, password: "fake-hunter2" } };
      const circuit = { type: "open_circuit", scope: { type: "component", id: markup }, trigger: "test" };
      const steps = [
        { control: { type: "new_task" }, said: markup },
        { control: circuit },
        ...Array(4).fill({ call, result: { error: markup } }),
        { call: { tool: "a", [markup]: 1 } },
        { stop: { last_assistant_message: markup } },
      ];
      await drop(page, "<img src=x>.jsonl", `${JSON.stringify({ id: markup, steps })}\n${markup}`);
      await page.focus("#steps");
      await page.keyboard.press("Home");
      for (const _ of steps) {
        assert.match(await page.locator(".detail").textContent(), /<img src=x/);
        assert.doesNotMatch(await page.locator("body").textContent(), /\u202e|hunter2/);
        assert.equal(await page.locator("main :is(img, script, a)").count(), 0);
        assert.equal(await overflows(page), false);
        await page.keyboard.press("ArrowDown");
      }
      assert.equal(await page.evaluate(() => window.ran), undefined);
    },
    { viewport: { width: 360, height: 740 } },
  ));

test("5,000 calls keep only the rows in view, and the keyboard reaches them all", () =>
  visit(async (page) => {
    const steps = Array.from({ length: 5000 }, (_, at) =>
      bash(at === 4000 ? "sudo ls" : `cat part-${at}`, `text ${at}`),
    );
    await drop(page, "long.json", JSON.stringify({ steps }));
    await edit(page, '{ "refuseCommands": ["sudo"] }');
    assert.match(await text(page, "#totals"), /5,000 calls\s+1 refused/);
    await page.focus("#steps");
    for (const [key, call] of [
      ["End", 5000],
      ["ArrowUp", 4999],
      ["Home", 1],
    ]) {
      await page.keyboard.press(key);
      assert.match(await text(page, "#verdict"), new RegExp(`Call ${call} `));
    }
    await page.click("#next");
    assert.match(await text(page, '.step[aria-selected="true"]'), /^4001\s+bash sudo ls/);
    await page.locator("#steps").evaluate((list) => list.scrollTo(0, list.scrollHeight / 2));
    await page.getByText("cat part-2502").waitFor();
    assert.ok((await page.locator(".step").count()) < 50);
  }));

test("it fits every width, and follows the system's theme until told otherwise", () =>
  visit(
    async (page) => {
      for (const width of [320, 390, 768, 910, 1280, 1920]) {
        await page.setViewportSize({ width, height: 800 });
        assert.equal(await overflows(page), false, `at ${width}`);
      }
      const red = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
      assert.ok((await red()) < 40);
      await page.click("#theme");
      assert.ok((await red()) > 215);
    },
    { colorScheme: "dark" },
  ));

test("the page may not open a connection, even to its own host", () =>
  visit(async (page, troubles) => {
    const breach = await page.evaluate(() => {
      fetch("app.css").catch(() => {});
      return new Promise((resolve) =>
        addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective)),
      );
    });
    assert.equal(breach, "connect-src");
    page.removeAllListeners("console");
    troubles.length = 0;
  }));
