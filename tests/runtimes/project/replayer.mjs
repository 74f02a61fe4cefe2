// Replays ops of the transcript (see tests/scenarios/README.md) on any JavaScript host.

const toHex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const fromHex = (text) => Uint8Array.from(text.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));

function apply(curbline, { op, policy: source, call, result, payload, command, turn }, state) {
  const policy = curbline.loadPolicy(source ?? undefined);
  if (op === "inspect") return { inspection: curbline.inspect(policy, state) };
  const inputs = {
    decide: [call],
    record: [call, result],
    recordTurn: [turn],
    checkStop: [payload],
    control: [command],
  }[op];
  const outcome = curbline[op](policy, state, ...inputs);
  return { ...outcome, state: toHex(outcome.state) };
}

/** The outcomes of `ops`, starting from `state` in hex. */
export function replay(curbline, { ops, state }) {
  let current = state;
  return ops.map((op) => {
    try {
      const outcome = apply(curbline, op, current === undefined ? undefined : fromHex(current));
      current = outcome.state ?? current;
      return outcome;
    } catch (error) {
      if (!(error instanceof curbline.CurblineError)) throw error;
      return { error: error.code };
    }
  });
}
