//! The gate chain that `decide` runs.
//!
//! A gate is one file: its settings, its slice of the state and its rule. To add one, write the
//! file and put its line in [`CHAIN`].

mod allow_tools;
mod approvals;
mod arg_limits;
mod breaker;
mod budget;
mod capacity;
mod circuit;
mod commands;
mod containment;
pub(crate) mod finding;
mod halt;
pub(crate) mod ladder;
mod loop_gate;
pub(crate) mod loops;
mod mask;
pub(crate) mod output;
mod patterns;
pub(crate) mod profile;
mod recency;
pub(crate) mod retries;
pub(crate) mod stop;

pub(crate) use approvals::Approvals;
pub(crate) use breaker::{BreakerSettings, Breakers};
pub(crate) use budget::{BudgetSettings, Purse};
pub(crate) use circuit::{Circuits, Opening};
pub(crate) use containment::{Contained, ContainmentSettings};
pub(crate) use halt::Halts;
pub(crate) use patterns::PatternRule;

use crate::engine::policy::Settings;
use crate::engine::state::State;
use crate::facts::Facts;
use crate::model::Effect;
use crate::rules::finding::{Finding, Findings};
use crate::rules::loops::Refused;

pub(crate) struct Gate {
    pub(crate) name: &'static str,
    pub(crate) is_on: fn(&Settings) -> bool,
    /// `None` when there is nothing to check, which keeps the gate out of the trace.
    pub(crate) check: fn(&Facts<'_>, &State) -> Option<Finding>,
}

/// A halt must show whatever else is wrong with a call, so it leads. Then come the gates that
/// need only the call, then those that need counters, and last those that need its hash.
const CHAIN: &[Gate] = &[
    halt::GATE,
    arg_limits::GATE,
    allow_tools::GATE,
    patterns::GATE,
    commands::REFUSE,
    commands::ASK,
    mask::GATE,
    recency::GATE,
    budget::TOTAL,
    budget::PER_TOOL,
    capacity::GATE,
    circuit::GATE,
    crate::rules::ladder::GATE,
    containment::DEPENDENCIES,
    breaker::GATE,
    containment::IDENTICAL,
    containment::UNKNOWN_OUTCOME,
    loop_gate::GATE,
];

fn switched_on(settings: &Settings) -> impl Iterator<Item = &'static Gate> {
    CHAIN.iter().filter(|gate| (gate.is_on)(settings))
}

pub(crate) fn names(settings: &Settings) -> Vec<&'static str> {
    switched_on(settings).map(|gate| gate.name).collect()
}

/// Runs the chain up to the first refusal. It changes nothing.
pub(crate) fn run(facts: &Facts<'_>, state: &State) -> Findings {
    let mut findings = Findings::new("no gate objects");
    for gate in switched_on(facts.settings) {
        let Some(mut finding) = (gate.check)(facts, state) else { continue };
        if finding.effect == Effect::Ask {
            finding = state.approvals.answer(facts, gate.name).unwrap_or(finding);
        }
        let stops = finding.effect >= Effect::Refuse;
        findings.add(gate.name, finding);
        if stops {
            break;
        }
    }
    findings
}

/// How a refusal by `gate` counts toward a halt.
pub(crate) fn refusal_kind(gate: &str) -> Refused {
    match gate {
        _ if gate == loop_gate::GATE.name => Refused::ByLoop,
        _ if gate == breaker::GATE.name => Refused::ForNow,
        _ => Refused::ByRule,
    }
}
