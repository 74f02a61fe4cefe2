//! What the stateful translations share: a run on the public API, and the walk over a line's steps.

use serde_json::Value;

use super::Line;
use crate::{Call, Command, Error, Event, Inspection, Policy, ToolResult, Verdict};

#[derive(Clone)]
pub(super) struct Session {
    pub(super) policy: Policy,
    pub(super) state: Option<Vec<u8>>,
    pub(super) events: Vec<Event>,
}

impl Session {
    pub(super) fn new(line: &Value, mut policy: Value) -> Self {
        if let Some(pointer) = line["misset"][0].as_str() {
            *policy.pointer_mut(pointer).unwrap() = line["misset"][1].clone();
        }
        Self { policy: Policy::from_value(policy).unwrap(), state: None, events: Vec::new() }
    }

    fn keep(&mut self, state: Vec<u8>, events: Vec<Event>) {
        self.state = Some(state);
        self.events.extend(events);
    }

    pub(super) fn decide(&mut self, call: Value) -> Result<Verdict, Error> {
        let outcome = crate::decide(&self.policy, self.state.as_deref(), &Call::from_value(call)?)?;
        self.keep(outcome.state, outcome.events);
        Ok(outcome.verdict)
    }

    pub(super) fn record(&mut self, call: Value, result: Value) -> Result<Verdict, Error> {
        let (call, result) = (Call::from_value(call)?, ToolResult::from_value(result)?);
        let outcome = crate::record(&self.policy, self.state.as_deref(), &call, &result)?;
        self.keep(outcome.state, outcome.events);
        Ok(outcome.verdict)
    }

    /// Says whether the command left an event.
    pub(super) fn control(&mut self, command: Value) -> Result<bool, Error> {
        let outcome =
            crate::control(&self.policy, self.state.as_deref(), &Command::from_value(command)?)?;
        let logged = !outcome.events.is_empty();
        self.keep(outcome.state, outcome.events);
        Ok(logged)
    }

    pub(super) fn inspect(&self) -> Result<Inspection, Error> {
        crate::inspect(&self.policy, self.state.as_deref())
    }
}

/// Plays all the steps of a line. `play` gives our outcome and the reference's, in one shape; they
/// are compared without regard to letter case.
pub(super) fn walk(
    line: &Value,
    mut play: impl FnMut(&str, &Value, &Value) -> (Value, Value),
) -> Line {
    let lower =
        |value: Value| serde_json::from_str(&value.to_string().to_ascii_lowercase()).unwrap();
    let mut judged = Line::default();
    for (step, number) in line["steps"].as_array().unwrap().iter().zip(1..) {
        let op = step["op"].as_str().unwrap();
        let (ours, theirs) = play(op, &step["input"], &step["expected"]);
        judged.add(number, op, &lower(ours), &lower(theirs));
    }
    judged
}
