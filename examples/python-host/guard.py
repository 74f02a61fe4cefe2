"""Curbline's component in a Python host, with a bound on the time and memory of each call.

A trap leaves an instance unusable, but the run's state lives out here. So the host refuses the
one call, and a new instance takes the next.
"""

import json

from wasmtime import Config, Engine, Store, Trap, WasmtimeError
from wasmtime.component import Component, Linker, Record, Variant

INTERFACE = "curbline:guard/engine@1.0.0"

_config = Config()
_config.consume_fuel = True
ENGINE = Engine(_config)


class Fields(Record):
    """A WIT record from snake_case keywords. A field that is not given is `none`."""

    def __init__(self, **fields):
        vars(self).update({name.replace("_", "-"): value for name, value in fields.items()})

    def __getattr__(self, name):
        return None


def call(tool, args, depends_on=(), **fields):
    return Fields(tool=tool, args=json.dumps(args), depends_on=list(depends_on), **fields)


def exited(exit_code, output):
    return Fields(exit_code=exit_code, output=Variant("text", output))


def compile_component(path):
    """Slow, so do it once and share the result between runs."""
    return Component.from_file(ENGINE, path)


class Guard:
    """The guard of one agent run. Store `state` to resume it later, on any host."""

    def __init__(self, component, policy, fuel=10_000_000_000, memory_bytes=256 << 20):
        self.component, self.source = component, json.dumps(policy)
        self.fuel, self.memory_bytes = fuel, memory_bytes
        self.state, self.events = None, []
        self._start()

    def decide(self, call):
        """Whether the call may run."""
        return self._step("decide", call).verdict

    def record(self, call, result):
        """What the result means, and the text to show to the model."""
        recorded = self._step("record", call, result)
        return recorded.verdict, recorded.output

    def _start(self):
        self.store = Store(ENGINE)
        self.store.set_limits(memory_size=self.memory_bytes)
        # The policy is the host's own, so loading it is not rationed.
        self.store.set_fuel(2**63)
        # The linker stays empty: the component imports nothing.
        self.instance = Linker(ENGINE).instantiate(self.store, self.component)
        self.policy = self._invoke("[static]policy.load", self.source)
        if isinstance(self.policy, Record):
            raise ValueError(f"the policy has a mistake: {self.policy.message}")

    def _invoke(self, name, *args):
        interface = self.instance.get_export_index(self.store, INTERFACE)
        index = self.instance.get_export_index(self.store, name, interface)
        return self.instance.get_func(self.store, index)(self.store, *args)

    def _step(self, name, *args):
        self.store.set_fuel(self.fuel)
        try:
            answer = self._invoke(name, self.policy, self.state, *args)
        except (Trap, WasmtimeError) as trap:
            self._start()
            verdict = Fields(effect="refuse", allow=False, code="guard_trapped", reason=str(trap))
            # Nothing has redacted the output, so the model must not see it.
            return Fields(verdict=verdict, output="The tool ran; its output is withheld.")
        if answer.tag == "err":
            raise ValueError(answer.payload.message)
        self.state = answer.payload.state
        self.events += answer.payload.events
        return answer.payload
