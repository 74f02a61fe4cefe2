//! A run on the public API, with JSON in.

use curbline::{Call, Command, Error, Inspection, Policy, ToolResult, Verdict};
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Run {
    pub policy: Policy,
    pub state: Option<Vec<u8>>,
    pub log: Vec<Value>,
    pub output: String,
}

impl Run {
    pub fn new(policy: Value) -> Self {
        Self::on(Policy::from_value(policy).unwrap())
    }

    pub fn on(policy: Policy) -> Self {
        Self { policy, state: None, log: Vec::new(), output: String::new() }
    }

    fn keep(&mut self, state: Vec<u8>, events: &[curbline::Event]) {
        self.state = Some(state);
        self.log.extend(events.iter().map(|event| json!(event)));
    }

    pub fn decide(&mut self, call: &Value) -> Verdict {
        let call = Call::from_value(call.clone()).unwrap();
        let outcome = curbline::decide(&self.policy, self.state.as_deref(), &call).unwrap();
        self.keep(outcome.state, &outcome.events);
        outcome.verdict
    }

    pub fn record(&mut self, call: &Value, result: &Value) -> Verdict {
        let (call, result) = (
            Call::from_value(call.clone()).unwrap(),
            ToolResult::from_value(result.clone()).unwrap(),
        );
        let outcome =
            curbline::record(&self.policy, self.state.as_deref(), &call, &result).unwrap();
        self.keep(outcome.state, &outcome.events);
        self.output = outcome.output.into_owned();
        outcome.verdict
    }

    pub fn stop(&mut self, payload: &Value) -> Verdict {
        let outcome =
            curbline::check_stop(&self.policy, self.state.as_deref(), &payload.clone().into())
                .unwrap();
        self.keep(outcome.state, &outcome.events);
        outcome.verdict
    }

    pub fn control(&mut self, command: Value) -> Result<(), Error> {
        let outcome =
            curbline::control(&self.policy, self.state.as_deref(), &Command::from_value(command)?)?;
        self.keep(outcome.state, &outcome.events);
        Ok(())
    }

    pub fn inspect(&self) -> Result<Inspection, Error> {
        curbline::inspect(&self.policy, self.state.as_deref())
    }

    pub fn blob(&self) -> &[u8] {
        self.state.as_deref().unwrap()
    }
}

/// A run with something in every slice of its state.
pub fn busy(mut run: Run, seed: u64) -> Run {
    for (call, result) in crate::random::steps(seed, 40, "x") {
        run.decide(&call);
        run.record(&call, &result);
    }
    run.control(json!({"type": "open_circuit", "scope": {"type": "component", "id": "db"}, "trigger": "outage"})).unwrap();
    run
}
