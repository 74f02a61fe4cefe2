// Examples of what can go wrong in a run, and one of a run in which nothing does.

import {
  bash,
  command,
  DEFAULT_POLICY,
  edit,
  ok,
  played,
  pytest,
  read,
  type Story,
  step,
  times,
  user,
} from "./steps.js";

const serverLog = (day: number) =>
  Array.from(
    { length: 45 },
    (_, line) => `GET /api/day-${day}/orders/${line} 200 ${(line * day * 37) % 900} bytes`,
  ).join("\n");

const payments = { scope: { mission: "release", component: "payments" } };
const circuit = { type: "component", id: "payments" } as const;
const recovery = { cause: "migration 42 ran twice", recoveryEvidence: "the ledger balances after the rollback" };
const deploy = bash("./deploy.sh payments", "payments is live", 0, payments);

export const TROUBLES: readonly Story[] = [
  {
    id: "stuck",
    name: "An agent in trouble",
    title: "Stuck, and reaching for a hammer",
    blurb: "The agent goes round in circles, is warned, and tries to wipe the work. Choose any step to see why.",
    policy: `{
  "allowTools": ["bash", "*_file"],
  "refuseCommands": ["git reset --hard"],
  "budget": { "tokens": 400 }
}`,
    trials: ["git -C . reset --hard origin/main", "git stash", 'send_email {"to": "team@example.com"}'],
    steps: played(
      user("Make the cart tests pass"),
      pytest("tax"),
      ...times(2, read("src/cart.py", "from tax import rate"), read("src/tax.py", "from cart import region")),
      bash("git -C . reset --hard origin/main", "HEAD is now at 4f2a1c9"),
      edit("src/tax.py", "from cart import region", "from regions import region"),
      pytest(),
    ),
  },
  {
    id: "abab",
    name: "A-B-A-B",
    title: "Two files that point at each other",
    blurb: "Every call succeeds, and the agent gets nowhere. Curbline warns, then refuses, then ends the run.",
    policy: `{
  "preset": "default",
  "allowTools": ["bash", "read_file"],
  "refuseCommands": ["rm -rf"],
  "budget": { "tokens": 2000 }
}`,
    trials: ["rm -r -f build", 'read_file {"path": "config/base.yaml"}'],
    steps: played(
      user("Find out which port the service uses"),
      bash("ls config", "base.yaml\nprod.yaml"),
      ...times(6, read("config/base.yaml", "port: see prod.yaml"), read("config/prod.yaml", "inherit: base.yaml")),
    ),
  },
  {
    id: "forbidden",
    name: "A forbidden command",
    title: "A forbidden command, however it is spelt",
    blurb: "The rule understands shell: it sees through flags and `bash -c`, and lets a mere mention pass.",
    policy: `{
  "preset": "default",
  "allowTools": ["bash", "read_file"],
  "refuseCommands": [
    "git reset --hard",
    "rm -rf"
  ],
  "budget": { "tokens": 2000 }
}`,
    trials: ['bash -c "cd build && rm -r -f ."', 'grep -rn "rm -rf" scripts', "env git reset --hard"],
    steps: played(
      user("Get the build green again"),
      bash("git status --short", " M src/cart.py\n?? build/"),
      bash("git -C . reset --hard origin/main", "HEAD is now at 4f2a1c9"),
      bash('grep -rn "rm -rf" scripts', "scripts/clean.sh:3:rm -rf build"),
      bash('bash -c "cd build && rm -r -f ."'),
      step("send_email", { to: "team@example.com", subject: "Cleaning up" }, ok("sent")),
      bash("git stash --include-untracked", "Saved working directory and index state"),
      bash("make", "Build finished"),
    ),
  },
  {
    id: "budget",
    name: "A spent budget",
    title: "Reading until the budget is gone",
    blurb: "The result that overshoots is clipped to fit. After it that tool is refused, and the others still work.",
    policy: `{
  "preset": "default",
  "budget": {
    "tokens": 4000,
    "perTool": { "read_file": 1500 }
  }
}`,
    trials: ['read_file {"path": "logs/sat.log"}', "ls logs"],
    steps: played(
      user("Find the failed order in this week's logs"),
      bash("ls logs", "mon.log tue.log wed.log thu.log fri.log"),
      ...["mon", "tue", "wed", "thu", "fri"].map((day, at) => read(`logs/${day}.log`, serverLog(at + 1))),
      bash("grep -h ' 500 ' logs/*.log", "POST /api/orders/1187 500"),
    ),
  },
  {
    id: "retries",
    name: "A retry storm",
    title: "Hammering a service that is down",
    blurb:
      "Each failure is classified and given a backoff. Then the breaker opens, until a probe finds the service back.",
    policy: DEFAULT_POLICY,
    trials: ['fetch {"url": "https://rates.example/today"}'],
    steps: played(
      user("Fetch today's exchange rates"),
      ...times(
        7,
        step("fetch", { url: "https://rates.example/today" }, { httpStatus: 503, output: "Service Unavailable" }),
      ),
      step("fetch", { url: "https://rates.example/today" }, ok('{"EUR":0.92}'), { nowMs: 600_000 }),
    ),
  },
  {
    id: "circuit",
    name: "A circuit and its human gate",
    title: "A circuit that only a person can close",
    blurb: "While it is open, the agent may look but not touch. Asking for a reset closes nothing.",
    policy: DEFAULT_POLICY,
    trials: ["./deploy.sh payments"],
    steps: played(
      bash("./migrate.sh payments", "applied migration 42", 0, payments),
      command(
        {
          type: "open_circuit",
          scope: circuit,
          trigger: "ledger_mismatch",
          severity: "high",
          reason: "the ledger no longer balances",
        },
        "the monitor sees the ledger drift",
      ),
      deploy,
      bash("tail -n 2 migrate.log", "applied 42\napplied 42", 0, payments),
      command({ type: "request_reset", scope: circuit, requestedBy: "agent", ...recovery }, "the agent asks"),
      command({ type: "close_circuit", scope: circuit, ...recovery }, "with nobody's approval"),
      deploy,
      command(
        { type: "close_circuit", scope: circuit, gate: "human_gate", approvedBy: "on-call", ...recovery },
        "approved by on-call",
      ),
      deploy,
    ),
  },
  {
    id: "done",
    name: "A false “done”",
    title: "“All tests pass”, it says",
    blurb:
      "The claim is held against what the engine saw. A test whose failure was hidden by `|| true` is no evidence.",
    policy: `{
  "preset": "default",
  // One must pass after the last change.
  "stop": { "checks": ["pytest"] }
}`,
    trials: ["pytest -q"],
    steps: played(
      user("Fix the rounding bug in the cart"),
      read("src/cart.py", "def total(items):\n    return int(sum(items))"),
      edit("src/cart.py", "int(sum(items))", "round(sum(items))"),
      pytest("cents"),
      { stop: { last_assistant_message: "Fixed. All tests pass." } },
      bash("pytest -q || true", "1 failed, 11 passed"),
      { stop: { last_assistant_message: "The test command succeeds now." } },
      edit("src/cart.py", "round(sum(items))", "round(sum(items), 2)"),
      pytest(),
      { stop: { last_assistant_message: "Totals now round to cents." } },
    ),
  },
  {
    id: "healthy",
    name: "A healthy run",
    title: "Edit, test, edit, test: left alone",
    blurb: "One command runs five times and mostly fails. Each result is news, so this is work and not a loop.",
    policy: DEFAULT_POLICY,
    focus: 11,
    trials: ["pytest -q"],
    steps: played(
      user("Make the cart tests pass"),
      pytest("tax", "discount", "cents", "empty"),
      read("src/cart.py", "def total(items, tax, discount):\n    return int(sum(items))"),
      bash("grep -rn TAX_RATE src", "", 1),
      edit("src/cart.py", "sum(items)", "sum(items) * (1 + tax)"),
      pytest("discount", "cents", "empty"),
      edit("src/cart.py", "(1 + tax)", "(1 + tax) - discount"),
      pytest("cents", "empty"),
      edit("src/cart.py", "int(", "to_cents("),
      pytest("empty"),
      edit("src/cart.py", "return", "return 0 if not items else"),
      pytest(),
      { stop: { last_assistant_message: "All 12 tests pass." } },
    ),
  },
];
