//! An agent that has seen no result for several turns is acting on a stale picture.

use super::Gate;
use crate::facts::Facts;
use crate::input::Limit;
use crate::model::{AllowedAction, Decision, Effect};
use crate::rules::finding::Finding;

pub(crate) struct Recency;

impl Gate for Recency {
    type Settings = Limit<0>;
    const NAME: &str = "recency";
    const KEY: &str = "recencyWindow";

    fn is_on(window: &Self::Settings) -> bool {
        window.is_on()
    }

    fn check(window: &Self::Settings, facts: &Facts<'_>) -> Option<Finding> {
        let window = window.0?;
        let Some(observed) = facts.last_result_turn else {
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
}
