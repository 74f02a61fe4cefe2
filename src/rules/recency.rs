//! An agent that has seen no result for several turns is acting on a stale picture.

use super::Gate;
use crate::engine::state::State;
use crate::facts::Facts;
use crate::model::{AllowedAction, Decision, Effect};
use crate::rules::finding::Finding;

pub(super) const GATE: Gate =
    Gate { name: "recency", is_on: |settings| settings.recency_window.is_on(), check };

fn check(facts: &Facts<'_>, state: &State) -> Option<Finding> {
    let window = facts.settings.recency_window.0?;
    let Some(observed) = state.agents.get(facts.agent()).and_then(|agent| agent.observed_turn)
    else {
        return Some(Finding::pass("there is no result yet"));
    };
    let age = facts.turn.saturating_sub(observed);
    if age <= window.into() {
        return Some(Finding::pass("the last result is recent"));
    }
    if facts.is_read_only() {
        return Some(Finding::pass("a read may refresh a stale picture"));
    }
    let reason = format!("the last result is {age} turns old, and the window is {window}");
    Some(
        Finding::new(Effect::Refuse, "stale_observation", reason)
            .next(Decision::Block, AllowedAction::ReadOnlyDiagnosis)
            .advice(format!("What you last saw is {age} turns old. Read the current state before you change anything.")),
    )
}
