// The operations that change a run. They are the same wherever its state is kept.

export const changes = {
  decide: { method: "POST", fields: ["call"], run: (guard, { call }) => guard.decide(call) },
  record: { method: "POST", fields: ["call", "result"], run: (guard, { call, result }) => guard.record(call, result) },
  turn: { method: "POST", fields: ["turn"], run: (guard, { turn }) => guard.recordTurn(turn) },
  stop: { method: "POST", fields: ["payload"], run: (guard, { payload }) => guard.checkStop(payload) },
  control: { method: "POST", fields: ["command"], run: (guard, { command }) => guard.control(command) },
};
