//! Curbline's component in a Rust host, with a bound on the time and memory of each call.
//!
//! A trap leaves an instance unusable, but the run's state lives out here. So the host refuses the
//! one call, and a new instance takes the next.

use wasmtime::component::{Component, Linker, ResourceAny};
use wasmtime::{Config, Engine, Result, Store, StoreLimits, StoreLimitsBuilder, bail};

/// The types and functions that are generated from `wit/`.
pub mod bindings {
    wasmtime::component::bindgen!({ path: "../../wit", world: "guard" });
}

pub use bindings::exports::curbline::guard::*;

use calls::{Call, ToolResult};
use errors::InputError;
use events::Event;
use verdicts::{AllowedAction, Decision, Effect, Severity, Verdict};

/// What one call may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Roughly one unit for each wasm instruction.
    pub fuel: u64,
    pub memory_bytes: usize,
}

impl Default for Limits {
    /// Enough for arguments and text output at the engine's own limits.
    fn default() -> Self {
        Self { fuel: 10_000_000_000, memory_bytes: 256 << 20 }
    }
}

/// Compiles the component. That is slow, so do it once and share the result between runs.
pub fn compile(path: &str) -> Result<Component> {
    Component::from_file(&Engine::new(Config::new().consume_fuel(true))?, path)
}

/// The guard of one agent run.
pub struct Guard {
    component: Component,
    policy: String,
    limits: Limits,
    /// `None` after a trap.
    instance: Option<Instance>,
    /// Store it to resume the run later, on this host or on any other.
    pub state: Option<Vec<u8>>,
    /// The audit log so far.
    pub events: Vec<Event>,
}

impl Guard {
    /// Starts a run. Fails when the policy has a mistake.
    pub fn new(component: &Component, policy: &str, limits: Limits) -> Result<Self> {
        Ok(Self {
            component: component.clone(),
            policy: policy.to_owned(),
            limits,
            instance: Some(Instance::start(component, policy, limits)?),
            state: None,
            events: Vec::new(),
        })
    }

    /// Whether the call may run.
    pub fn decide(&mut self, call: &Call) -> Result<Verdict, InputError> {
        let answer = self.enter(|Instance { store, exports, policy }, state| {
            exports.call_decide(store, *policy, state, call)
        });
        let outcome = match answer {
            Ok(outcome) => outcome?,
            Err(trap) => return Ok(refusal(&trap)),
        };
        self.keep(outcome.state, outcome.events);
        Ok(outcome.verdict)
    }

    /// What the result means, and the text to show to the model.
    pub fn record(
        &mut self,
        call: &Call,
        result: &ToolResult,
    ) -> Result<(Verdict, String), InputError> {
        let answer = self.enter(|Instance { store, exports, policy }, state| {
            exports.call_record(store, *policy, state, call, result)
        });
        let recorded = match answer {
            Ok(recorded) => recorded?,
            // Nothing has redacted the output, so the model must not see it.
            Err(trap) => {
                return Ok((refusal(&trap), "The tool ran; its output is withheld.".into()));
            }
        };
        self.keep(recorded.state, recorded.events);
        Ok((recorded.verdict, recorded.output))
    }

    /// Makes one call on a full tank. The instance is kept only if the call returns.
    fn enter<T>(
        &mut self,
        call: impl FnOnce(&mut Instance, Option<&Vec<u8>>) -> Result<T>,
    ) -> Result<T> {
        let mut instance = match self.instance.take() {
            Some(instance) => instance,
            None => Instance::start(&self.component, &self.policy, self.limits)?,
        };
        instance.store.set_fuel(self.limits.fuel)?;
        let answer = call(&mut instance, self.state.as_ref())?;
        self.instance = Some(instance);
        Ok(answer)
    }

    fn keep(&mut self, state: Vec<u8>, events: Vec<Event>) {
        self.state = Some(state);
        self.events.extend(events);
    }
}

/// A running component with the policy loaded.
struct Instance {
    store: Store<StoreLimits>,
    exports: engine::Guest,
    policy: ResourceAny,
}

impl Instance {
    fn start(component: &Component, policy: &str, limits: Limits) -> Result<Self> {
        let memory =
            StoreLimitsBuilder::new().memory_size(limits.memory_bytes).trap_on_grow_failure(true);
        let mut store = Store::new(component.engine(), memory.build());
        store.limiter(|memory| memory);
        // The policy is the host's own, so loading it is not rationed.
        store.set_fuel(u64::MAX)?;
        // The linker stays empty: the component imports nothing.
        let world =
            bindings::Guard::instantiate(&mut store, component, &Linker::new(component.engine()))?;
        let exports = world.curbline_guard_engine().clone();
        match exports.policy().call_load(&mut store, Some(&policy.to_owned()))? {
            Ok(policy) => Ok(Self { store, exports, policy }),
            Err(error) => bail!("the policy has a mistake: {}", error.message),
        }
    }
}

/// The host's own verdict on a call that the engine could not judge.
fn refusal(trap: &wasmtime::Error) -> Verdict {
    Verdict {
        effect: Effect::Refuse,
        allow: false,
        decision: Decision::Block,
        code: "guard_trapped".into(),
        reason: trap.root_cause().to_string(),
        advice: Some("This call could not be checked. Try a smaller one.".into()),
        severity: Severity::High,
        allowed_action: AllowedAction::StrategyChange,
        failure: None,
        loop_: None,
        stop: None,
        trace: Vec::new(),
        would_be: None,
    }
}

/// A call with nothing but a tool and its arguments, which are JSON text.
pub fn call(tool: &str, args: &str) -> Call {
    Call {
        tool: tool.into(),
        args: Some(args.into()),
        id: None,
        turn: None,
        now_ms: None,
        scope: None,
        agent: None,
        traits: None,
        depends_on: Vec::new(),
        actor: None,
        strategy: None,
        kind: None,
        origin: None,
    }
}

/// The result of a process that ended.
pub fn exited(exit_code: i64, output: &str) -> ToolResult {
    ToolResult {
        status: None,
        output: Some(calls::Content::Text(output.into())),
        error: None,
        exit_code: Some(exit_code),
        http_status: None,
        retry_after_ms: None,
        progress: None,
        changed_files: None,
        reason: None,
        tokens: None,
        duration_ms: None,
    }
}
