// What every adapter promises, checked through its runtime's real agent loop.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { openGuard } from "curbline";
import { memoryStore } from "curbline/stores/memory";
import { call, converse, SECRET, times } from "./support.mjs";

const loop = times(30, () => [call("search", "docs")]);
const search = () => "No page matches.";
const fail = (message) => () => Promise.reject(new Error(message));
const WORDS = "apple birch cedar daisy elder fern grape hazel iris juniper kale lilac".split(" ");

/** `lacks` names what the runtime cannot do, each of which docs/adapters.md admits. `only` picks titles. */
export function keepsTheContract(name, driver, lacks = [], only = /./) {
  const promise = (title, body, needs) => {
    if (only.test(title) && !lacks.includes(needs)) test(title, (t) => body((setup) => converse(t, driver, setup)));
  };

  describe(name, () => {
    promise("a looping model is warned, refused and halted; the next message starts afresh", async (open) => {
      const chat = await open({ tools: { search } });
      const { end, shown } = await chat.send(loop);
      assert.equal(end, "halted");
      const warned = shown.findIndex((text) => /No page matches.*\[curbline\]/s.test(text));
      const refused = shown.findIndex((text) => text.includes("[curbline]") && !text.includes("No page matches."));
      assert.ok(warned > 0 && refused > warned, JSON.stringify(shown));
      assert.equal(shown[warned].split("[curbline]").length, 2, "one warning is enough");
      assert.ok(chat.ran.length <= 8 && shown.length < 15);

      const again = await chat.send(loop.slice(0, 1));
      assert.equal(again.end, "done");
      assert.match(again.shown[0], /^No page matches/);
      assert.doesNotMatch(again.shown[0], /curbline/);
    });

    promise("a healthy model sees what it sees with no guard", async (open) => {
      const tools = { read: (word) => ({ word, kind: "plant", tags: [word.length, null] }), spell: (word) => word };
      const turns = WORDS.map((word, index) => [call(index % 2 ? "read" : "spell", word)]);
      const [chat, bare] = [await open({ tools }), await open({ tools, guarded: false })];
      const { end, shown } = await chat.send(turns);
      assert.deepEqual({ end, shown }, { end: "done", shown: (await bare.send(turns)).shown });
      assert.equal((await chat.inspect()).calls, WORDS.length);
    });

    promise("a refusal reaches the model, and the run goes on", async (open) => {
      const chat = await open({ tools: { shell: () => "fine" }, policy: { refusePatterns: ["\\bsudo\\b"] } });
      const { end, shown } = await chat.send([[call("shell", "sudo ls")], [call("shell", "ls")]]);
      assert.deepEqual([end, chat.ran], ["done", ["shell ls"]]);
      assert.match(shown[0], /\[curbline\] \w/);
      assert.equal((await chat.inspect()).refusals, 1);
    });

    promise("eight parallel failures are one strike, and all are counted", async (open) => {
      const save = (word) => (word.endsWith("!") ? `saved ${word}` : fail("invalid value: it must end in `!`")());
      const chat = await open({ tools: { save } });
      const batch = (ending) => WORDS.slice(0, 8).map((word) => call("save", word + ending));
      const { end } = await chat.send([batch(""), batch("!")]);
      const { calls, refusals } = await chat.inspect();
      assert.deepEqual([end, chat.ran.length, calls, refusals], ["done", 16, 16, 0]);
    });

    promise("a parallel batch that repeats is a loop", async (open) => {
      const chat = await open({ tools: { search } });
      const { end } = await chat.send(times(30, () => WORDS.slice(0, 3).map((word) => call("search", word))));
      assert.equal(end, "halted");
      assert.ok(chat.ran.length <= 24);
    });

    promise("a failure comes with advice", async (open) => {
      const chat = await open({ tools: { fetch: fail("429 Too Many Requests") } });
      const { end, shown } = await chat.send([[call("fetch")]]);
      assert.equal(end, "done");
      assert.match(shown[0], /429 Too Many Requests.*\[curbline\] \w/s);
      assert.equal((await chat.inspect()).recentErrors[0].category, "transient_retryable");
    });

    promise("secrets are masked and output is capped", async (open) => {
      const tools = {
        text: () => `token ${SECRET} end`,
        json: () => ({ user: "ann", password: "FAKE-hunter2" }),
        flood: () => `head ${"lorem ipsum\n".repeat(1000)}tail`,
      };
      const chat = await open({ tools, policy: { output: { maxBytes: 2000 } } });
      const { shown } = await chat.send([[call("text")], [call("json")], [call("flood")]]);
      assert.match(shown[0], /^token \S+ end/);
      assert.match(shown[1], /"user": ?"ann"/);
      assert.doesNotMatch(shown.join(), /FAKE/);
      assert.match(shown[2], /^head lorem.{0,2000}ipsum\ntail/s);
    });

    promise(
      "a secret in an error is masked",
      async (open) => {
        const { shown } = await (await open({ tools: { push: fail(`bad token ${SECRET}`) } })).send([[call("push")]]);
        assert.match(shown[0], /bad token/);
        assert.doesNotMatch(shown[0], /FAKE/);
      },
      "masked errors",
    );

    const risky = { tools: { "*charge": { idempotent: false } } };
    const charge = () => {
      let tries = 0;
      return () => (tries++ === 0 ? fail("the request timed out")() : "charged");
    };

    promise("a person can grant an ask", async (open) => {
      const chat = await open({ tools: { charge: charge() }, policy: risky });
      let asked = 0;
      const { end, shown } = await chat.send([[call("charge")], [call("charge")]], () => ++asked > 0);
      assert.deepEqual([end, asked, chat.ran.length], ["done", 1, 2]);
      assert.match(shown[1], /^charged/);
    });

    promise("a person can deny an ask", async (open) => {
      const chat = await open({ tools: { charge: charge() }, policy: risky });
      let asked = 0;
      const { end } = await chat.send([[call("charge")], [call("charge")]], () => ++asked < 0);
      assert.deepEqual([end, asked, chat.ran.length], ["done", 1, 1]);
    });

    promise("a run that resumes after an ask remembers its loop", async (open) => {
      const counts = [];
      for (const policy of [risky, {}]) {
        const chat = await open({ tools: { search, charge: charge() }, policy });
        const turns = [[call("charge")], ...loop.slice(0, 2), [call("charge")], ...loop];
        let asked = 0;
        const { end } = await chat.send(turns, () => ++asked > 0);
        assert.deepEqual([end, asked], ["halted", policy === risky ? 1 : 0]);
        counts.push(chat.ran.length);
      }
      assert.equal(counts[0], counts[1]);
    });

    promise("a budget outlasts the task", async (open) => {
      const chat = await open({
        tools: { read: (word) => `${word} `.repeat(100) },
        policy: { budget: { tokens: 100 } },
      });
      await chat.send([[call("read", "apple")]]);
      await chat.send([[call("read", "birch")]]);
      assert.deepEqual(chat.ran, ["read apple"]);
    });

    promise("shadow mode changes nothing that the model sees", async (open) => {
      const tools = { search, leak: () => ({ token: SECRET }), push: fail(`bad token ${SECRET}`) };
      const turns = [[call("leak")], [call("push")], [call("search", "sudo")], ...loop.slice(0, 12)];
      const chat = await open({ tools, policy: { mode: "shadow", refusePatterns: ["sudo"] } });
      const { end, shown } = await chat.send(turns);
      const bare = await (await open({ tools, guarded: false })).send(turns);
      assert.deepEqual({ end, shown }, { end: "done", shown: bare.shown });
      assert.ok((await chat.inspect()).calls > 0);
    });

    promise(
      "shadow mode can keep masking on",
      async (open) => {
        const tools = { leak: () => ({ token: SECRET }), push: fail(`bad token ${SECRET}`) };
        const chat = await open({ tools, policy: { mode: "shadow", output: { redactInShadow: true } } });
        const { shown } = await chat.send([[call("leak")], [call("push")]]);
        assert.match(shown[0], /curbline:redacted/);
        assert.doesNotMatch(shown.join(), /FAKE|\[curbline\]/);
      },
      "masked errors",
    );

    promise(
      "onVerdict hears of each call twice, under the runtime's id",
      async (open) => {
        const chat = await open({ tools: { search } });
        await chat.send([[call("search", "a"), call("search", "b")], [call("search", "c")]]);
        const heard = (phase) => chat.verdicts.filter((each) => each.phase === phase).map((each) => each.call);
        const [a, b, c] = heard("decide");
        assert.deepEqual(new Set(heard("record")), new Set([a, b, c]));
        assert.equal(heard("decide").length, 3);
        assert.match(a.id, /^(call|toolu)_\d+$/);
        assert.deepEqual([a.args, b.turn, c.turn], [{ text: "a" }, a.turn, a.turn + 1]);
      },
      "onVerdict",
    );

    for (const [when, ran] of [
      ["before", 0],
      ["during", 1],
    ]) {
      promise(
        `a store that goes down ${when} a call ends the run and shows nothing unchecked`,
        async (open) => {
          const memory = memoryStore();
          let down = false;
          const store = { ...memory, load: (id) => (down ? Promise.reject(new Error("no route")) : memory.load(id)) };
          const leak = () => {
            down = true;
            return SECRET;
          };
          const chat = await open({ tools: { leak }, openGuard: () => openGuard({ store, runId: "run" }) });
          const shown = [];
          const { end } = await chat.send((texts) => {
            shown.push(...texts);
            down ||= when === "before";
            return [call("leak")];
          });
          assert.deepEqual([end, chat.ran.length], ["halted", ran]);
          assert.doesNotMatch(shown.join(), /FAKE/);
        },
        "stores",
      );
    }
  });
}
