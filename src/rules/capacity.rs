//! A call that the state has no room to count is refused.
//!
//! Making room would mean forgetting a spent budget or an open breaker, and a model could then
//! lift any limit by inventing names.

use super::Gate;
use crate::engine::state::State;
use crate::facts::Facts;
use crate::model::{Effect, Severity};
use crate::rules::finding::Finding;

pub(super) const GATE: Gate = Gate { name: "capacity", is_on: |_| true, check };

fn check(facts: &Facts<'_>, state: &State) -> Option<Finding> {
    let reason = if !state.profile.has_room(facts) {
        "the state has no room for the budget of another tool"
    } else if !state.ladder.has_room(facts) {
        "the state has no room for the iterations of another mission"
    } else if !state.breakers.has_room(facts) {
        "the state has no room for another breaker"
    } else {
        return None;
    };
    let refusal = Finding::new(Effect::Refuse, "state_full", reason).severity(Severity::High);
    Some(refusal.advice("This run can track nothing new. Go on with the tools and the work that you have already used."))
}
