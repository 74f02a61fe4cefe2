// A first use of the package, which every runtime must get right.
export function decision({ createGuard, loadPolicy, CurblineError }) {
  const guard = createGuard({ policy: { allowTools: ["fetch"] } });
  const call = { tool: "fetch", args: { page: "naïve 🙂" } };
  const allowed = guard.decide(call).verdict.effect;
  const { category } = guard.record(call, { httpStatus: 503 }).verdict.failure;
  const refused = guard.decide({ tool: "bash" }).verdict.effect;
  let mistake;
  try {
    loadPolicy({ alowTools: [] });
  } catch (error) {
    mistake = error instanceof CurblineError && error.code;
  }
  return { allowed, refused, category, calls: guard.inspect().calls, mistake };
}
