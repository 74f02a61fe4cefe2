//! An agent that a loop has halted stays halted until the user speaks.

use serde::{Deserialize, Serialize};

use super::Gate;
use crate::base::List;
use crate::facts::Facts;
use crate::model::{Effect, Halt};
use crate::rules::finding::Finding;
use crate::text::excerpt;

#[derive(Debug, Serialize, Deserialize)]
struct Halted {
    agent: u64,
    name: Option<String>,
    code: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Halts(List<Halted, 128>);

pub(super) const GATE: Gate = Gate {
    name: "halt",
    is_on: |settings| settings.loops.is_on(),
    check: |facts, state| state.halts.check(facts),
};

impl Halts {
    pub(crate) fn check(&self, facts: &Facts<'_>) -> Option<Finding> {
        let halted = self.0.iter().find(|halted| halted.agent == facts.agent())?;
        let code = crate::rules::loops::CODES
            .iter()
            .find(|code| **code == halted.code)
            .unwrap_or(&"halted");
        let halt = Finding::new(
            Effect::Halt,
            code,
            "a loop has halted this agent; `new_task` lifts the halt",
        );
        Some(halt.advice("You were stopped for going round in a loop. Make no more calls: tell the user what you tried and what is in the way."))
    }

    pub(crate) fn add(&mut self, facts: &Facts<'_>, code: &str) {
        let name = facts.call.agent.as_deref().map(|name| excerpt(name, 40));
        self.0.push_out(Halted { agent: facts.agent(), name, code: code.to_owned() });
    }

    /// Lifts the halt of one agent, or of all.
    pub(crate) fn lift(&mut self, only: Option<u64>) {
        self.0.retain(|halted| only.is_some_and(|agent| agent != halted.agent));
    }

    pub(crate) fn report(&self) -> Vec<Halt> {
        self.0
            .iter()
            .map(|halted| Halt { agent: halted.name.clone(), code: halted.code.clone() })
            .collect()
    }
}
