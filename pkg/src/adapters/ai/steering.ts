// From 7.1 the SDK lets a message be added to a run that is about to end. Its steering object serves
// one generation, but guarded settings may serve many, so this makes a new one as each starts.

import * as sdk from "ai";

const START = Symbol.for("vercel.ai.steering.start");

export type Steering = Parameters<typeof sdk.generateText>[0] extends { experimental_steering?: infer Given }
  ? Exclude<Given, undefined>
  : never;

/** Steering, and whether a generation has it. */
export interface Reins {
  steering: Steering;
  /** `ToolLoopAgent` leaves out the steering in its settings. */
  isHeld(): boolean;
}

/** `undefined` where the SDK has no steering, or starts it in another way. */
export function reusableSteering(): Reins | undefined {
  const create: (() => Steering) | undefined = Reflect.get(sdk, "experimental_createSteering");
  if (!create || !(START in create())) return undefined;
  let current = create();
  let held = false;
  const steering: Steering & { [START](): unknown } = {
    steer: (...args) => current.steer(...args),
    queue: (...args) => current.queue(...args),
    [START]() {
      current = create();
      held = true;
      return Reflect.get(current, START).call(current);
    },
  };
  return { steering, isHeld: () => held };
}
