// One set of rules, written for Curbline and for Cedar, and the calls that both are asked about.

const TOOLS = ["bash", "read_file", "write_file", "search"];
const WINDOW = 3;
const BUDGET = 200_000;

export const gateRules = {
  allowTools: TOOLS,
  refusePatterns: ["sudo ", "rm -rf", "/etc/"],
  recencyWindow: WINDOW,
  budget: { tokens: BUDGET },
};

export const cedarPolicies = `
permit (principal, action, resource) when { ${JSON.stringify(TOOLS)}.contains(context.tool) };
forbid (principal, action, resource)
  when { context.text like "*sudo *" || context.text like "*rm -rf*" || context.text like "*/etc/*" };
forbid (principal, action, resource) when { context.turn - context.lastTurn > ${WINDOW} };
forbid (principal, action, resource) when { context.tokens >= ${BUDGET} };`;

/** The results that the state has seen when the calls below are decided. */
export const HISTORY = 10;

export const allowedCalls = [
  { tool: "bash", args: { command: "python -m pytest tests/test_models.py -x -q" } },
  { tool: "read_file", args: { path: "src/app/models.py" } },
  { tool: "search", args: { query: "def get_queryset" } },
].map((call) => ({ ...call, turn: HISTORY + 1 }));

export const refusedCalls = [
  { tool: "bash", args: { command: "sudo apt-get install libpq-dev" } },
  { tool: "send_email", args: { to: "team@example.com" } },
].map((call) => ({ ...call, turn: HISTORY + 1 }));

/** Cedar keeps no state, so it is handed the counters that Curbline reads from its blob. */
export function cedarRequest(call) {
  return {
    principal: { type: "Agent", id: "agent" },
    action: { type: "Action", id: "call" },
    resource: { type: "Tool", id: call.tool },
    context: {
      tool: call.tool,
      text: Object.values(call.args).join(" "),
      turn: call.turn,
      lastTurn: HISTORY,
      tokens: 500,
    },
    preparsedPolicySetId: "gates",
    entities: [],
  };
}

/** Rules on tools, arguments and paths, a third of each kind, for both engines. */
export function manyRules(count) {
  const kinds = [
    (n) => [{ tool: `admin_${n}` }, `context.tool == "admin_${n}"`],
    (n) => [
      { tool: `pay_${n}`, args: { amount: { gt: 100 } } },
      `context.tool == "pay_${n}" && context has amount && context.amount > 100`,
    ],
    (n) => [{ reads: `/srv/private_${n}/**` }, `context has path && context.path like "/srv/private_${n}/*"`],
  ];
  const pairs = Array.from({ length: count }, (_, n) => kinds[n % 3](n));
  const forbids = pairs.map(([, condition]) => `forbid (principal, action, resource) when { ${condition} };`);
  return {
    rules: pairs.map(([when], n) => ({ id: `rule-${n}`, when, effect: "refuse" })),
    cedar: ["permit (principal, action, resource);", ...forbids].join("\n"),
  };
}

/** Pairs of a call that those rules allow and one that they refuse. */
export const ruleCalls = [
  [
    { tool: "search", args: { query: "def get_queryset" } },
    { tool: "admin_0", args: {} },
  ],
  [
    { tool: "pay_1", args: { amount: 50 } },
    { tool: "pay_1", args: { amount: 500 } },
  ],
  [
    { tool: "read_file", args: { path: "/srv/app/models.py" } },
    { tool: "read_file", args: { path: "/srv/private_2/key" } },
  ],
];
