import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { keepsTheContract } from "./contract.mjs";
import { claudeChat } from "./drivers/claude.mjs";
import { converse, PNG, play, SECRET, times } from "./support.mjs";

const commandChat = (setup) => claudeChat(setup, true);
keepsTheContract("Claude Agent SDK", claudeChat, ["masked errors"]);
// The command shares the translation and starts a process for each event, so it takes the cases that cross processes.
keepsTheContract("Claude Code's command hook", commandChat, [], /looping|parallel failures|secrets|person|budget/);

const bash = (command, description = "Run it") => ({ tool: "Bash", args: { command, description } });
const read = (file_path) => ({ tool: "Read", args: { file_path } });

for (const [name, driver] of Object.entries({ "the SDK's hooks": claudeChat, "the command hook": commandChat })) {
  describe(`built-in tools, under ${name}`, () => {
    test("a response that is capped keeps a shape that Claude Code accepts", async (t) => {
      const chat = await converse(t, driver, { policy: { output: { maxBytes: 1000 } } });
      for (let n = 0; n < 90; n++) writeFileSync(join(chat.cwd, `a-long-name-for-file-${n}.txt`), `key ${SECRET}`);
      const grep = { tool: "Grep", args: { pattern: "key", output_mode: "content" } };
      const turns = [[{ tool: "Glob", args: { pattern: "*.txt" } }], [grep], [bash("ls")]];
      const { shown } = await chat.send(turns, undefined, { tools: ["Glob", "Grep", "Bash"] });
      for (const text of shown) assert.ok(/long-name/.test(text) && !/FAKE/.test(text) && text.length < 1500, text);
    });

    test("Read and Bash are masked, and an image survives", async (t) => {
      const chat = await converse(t, driver);
      const [text, image] = [join(chat.cwd, "notes.txt"), join(chat.cwd, "dot.png")];
      writeFileSync(text, `first\nkey ${SECRET}\nlast\n`);
      writeFileSync(image, PNG, "base64");
      const { shown, raw } = await chat.send([[read(text)], [bash("cat notes.txt")], [read(image)]]);
      for (const each of shown.slice(0, 2)) assert.match(each, /first.*key .*last/s);
      assert.doesNotMatch(shown.join(), /FAKE/);
      assert.equal(raw[2][0].content[0].type, "image");
    });

    test("a check that outlasts its timeout has not passed", async (t) => {
      const chat = await converse(t, driver, { policy: { stop: { checks: ["sh check.sh"] } } });
      writeFileSync(join(chat.cwd, "check.sh"), "sleep 5; exit 1");
      const slow = { tool: "Bash", args: { command: "sh check.sh", timeout: 100 } };
      const { shown } = await chat.send([[bash("touch new.txt")], [slow]]);
      // It goes on in the background. Only the command hook still hears the claim that comes once it has ended.
      if (driver === commandChat) assert.match(shown.slice(2).join(), /\[curbline\].*sh check\.sh/s);
      assert.equal((await chat.inspect()).outcome, "unverified");
    });

    test("a stop is refused until a check has passed since the last change", async (t) => {
      const chat = await converse(t, driver, { policy: { stop: { checks: ["sh check.sh"] } } });
      writeFileSync(join(chat.cwd, "check.sh"), "echo passed");
      const write = { tool: "Write", args: { file_path: join(chat.cwd, "new.txt"), content: "new" } };
      const turns = [[write], "Done.", [bash("sh check.sh")], [read(write.args.file_path)]];
      const { end, shown } = await chat.send(turns);
      assert.match(shown[1], /\[curbline\].*sh check\.sh/s);
      assert.deepEqual([end, shown.length], ["done", 4]);
    });

    test("a stop that stays unproven ends the run", async (t) => {
      const chat = await converse(t, driver, { policy: { stop: { checks: ["pytest"] } } });
      const { end, shown } = await chat.send([[bash("touch new.txt")]]);
      assert.equal(end, "halted");
      assert.ok(shown.length > 1 && shown.length < 8);
    });

    test("a loop on an edit that Claude Code itself rejects is halted", async (t) => {
      const chat = await converse(t, driver);
      const file_path = join(chat.cwd, "a.txt");
      writeFileSync(file_path, "hello");
      const edit = { tool: "Edit", args: { file_path, old_string: "absent", new_string: "x" } };
      const { end, shown } = await chat.send([[read(file_path)], ...times(30, () => [edit])]);
      assert.equal(end, "halted");
      assert.ok(shown.length < 15 && shown.some((text) => text.includes("[curbline]")));
    });

    test("a new description does not make a command new", async (t) => {
      const chat = await converse(t, driver);
      const { end, shown } = await chat.send(times(30, (n) => [bash("echo same", "x".repeat(n + 1))]));
      assert.deepEqual([end, shown.length < 15], ["halted", true]);
    });

    test("a pass grants no permission", async (t) => {
      const chat = await converse(t, driver);
      let asked = 0;
      await chat.send([[bash("touch new.txt")]], () => ++asked < 0, { allowedTools: [] });
      assert.deepEqual([asked, existsSync(join(chat.cwd, "new.txt"))], [1, false]);
    });

    test("an ask that nobody can answer is a refusal, and is not repeated", async (t) => {
      const chat = await converse(t, driver, { policy: { askCommands: ["touch"] } });
      const { end, shown } = await chat.send(
        times(2, () => [bash("touch new.txt")]),
        undefined,
        { canUseTool: undefined },
      );
      assert.deepEqual([end, existsSync(join(chat.cwd, "new.txt"))], ["done", false]);
      assert.match(shown[0], /\[curbline\]/);
      assert.notEqual(shown[1], shown[0]);
    });

    test("a sub-agent's loop halts it alone", async (t) => {
      const chat = await converse(t, driver);
      const args = {
        description: "Look",
        prompt: "LOOK AROUND",
        subagent_type: "general-purpose",
        run_in_background: false,
      };
      const main = play([[{ tool: "Agent", args }], [bash("echo same")]]);
      const helper = play(times(30, () => [bash("echo same")]));
      const script = (texts, raw, { messages }) =>
        (JSON.stringify(messages[0]).includes("LOOK AROUND") ? helper : main)(texts, raw);
      assert.equal((await chat.send(script)).end, "done");
      assert.ok(helper.shown.length > 3 && helper.shown.length < 15, String(helper.shown.length));
      assert.match(main.shown[1], /^same/);
    });
  });
}

test("a policy that breaks mid-session blocks the next call, and ends the run", async (t) => {
  const chat = await converse(t, commandChat);
  const { end } = await chat.send(() => {
    writeFileSync(chat.policyFile, `${readFileSync(chat.policyFile)}}`);
    return [bash("touch new.txt")];
  });
  assert.deepEqual([end, existsSync(join(chat.cwd, "new.txt"))], ["halted", false]);
});

test("under the printed settings, a hook that crashes blocks a call and does not hold up a Stop", async (t) => {
  const chat = await converse(t, commandChat);
  const settings = chat.settings();
  for (const event of ["PreToolUse", "Stop"]) settings.hooks[event][0].hooks[0].command = "exit 1";
  const { end, shown } = await chat.send([[bash("touch new.txt")]], undefined, { settings });
  assert.deepEqual([end, shown.length, existsSync(join(chat.cwd, "new.txt"))], ["done", 1, false]);
});
