/** Prints each verdict that is more than a pass. */
export function onVerdict({ effect, code, advice }, { call }) {
  if (effect !== "allow") console.log(`${effect.padEnd(6)} ${call ? `turn ${call.turn}, ` : ""}${code}: ${advice}`);
}
