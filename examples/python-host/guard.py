"""Curbline's component in a Python host, with a bound on the time and memory of each call.

Calls, results, verdicts and events are plain dicts, with the keys of the TypeScript API. A key
that the engine does not know is a ValueError.

A trap leaves an instance unusable, but the run's state lives out here. So the host refuses the
one call, and a new instance takes the next.
"""

import json

from wasmtime import Config, Engine, Store, Trap, WasmtimeError
from wasmtime.component import Component, Linker, Record

INTERFACE = "curbline:guard/engine@2.0.0"

_config = Config()
_config.consume_fuel = True
ENGINE = Engine(_config)


def compile_component(path):
    """Slow, so do it once and share the result between runs."""
    return Component.from_file(ENGINE, path)


class Guard:
    """The guard of one agent run. Store `state` and `events` to resume it later, on any host."""

    def __init__(self, component, policy, fuel=10_000_000_000, memory_bytes=256 << 20):
        self.component, self.source = component, json.dumps(policy)
        self.fuel, self.memory_bytes = fuel, memory_bytes
        self.state, self.events = None, []
        self._start()

    def decide(self, call):
        """Whether the call may run."""
        return self._step("decide", call)["verdict"]

    def record(self, call, result):
        """What the result means, and the text to show to the model."""
        answer = self._step("record", call, result)
        return answer["verdict"], answer["output"]

    def record_turn(self, turn):
        """Takes in a reply of the model, with what it cost."""
        return self._step("record-turn", turn)["verdict"]

    def check_stop(self, payload):
        """Whether the claim of "done" is believable."""
        return self._step("check-stop", payload)["verdict"]

    def _start(self):
        self.store = Store(ENGINE)
        self.store.set_limits(memory_size=self.memory_bytes)
        # The policy is the host's own, so loading it is not rationed.
        self.store.set_fuel(2**63)
        # The linker stays empty: the component imports nothing.
        self.instance = Linker(ENGINE).instantiate(self.store, self.component)
        self.policy = self._invoke("[static]policy.load", self.source, [])
        if isinstance(self.policy, Record):
            raise ValueError(f"the policy has a mistake: {self.policy.message}")

    def _invoke(self, name, *args):
        interface = self.instance.get_export_index(self.store, INTERFACE)
        index = self.instance.get_export_index(self.store, name, interface)
        return self.instance.get_func(self.store, index)(self.store, *args)

    def _step(self, name, *inputs):
        self.store.set_fuel(self.fuel)
        try:
            step = self._invoke(name, self.policy, self.state, *map(json.dumps, inputs))
        except (Trap, WasmtimeError) as trap:
            self._start()
            verdict = {"effect": "refuse", "allow": False, "code": "guard_trapped", "reason": str(trap)}
            # Nothing has redacted the output, so the model must not see it.
            return {"verdict": verdict, "output": "The tool ran; its output is withheld."}
        if step.tag == "err":
            raise ValueError(step.payload.message)
        answer = json.loads(step.payload.answer)
        self.state = step.payload.state
        self.events += answer["events"]
        return answer
