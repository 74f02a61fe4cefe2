//! Arguments too large or too deep to be checked are refused, under every policy.

use super::Gate;
use crate::engine::state::State;
use crate::facts::Facts;
use crate::model::Effect;
use crate::rules::finding::Finding;

pub(super) const GATE: Gate = Gate { name: "limits", is_on: |_| true, check };

fn check(facts: &Facts<'_>, _: &State) -> Option<Finding> {
    let excess = facts.call.args.excess()?;
    let refusal =
        Finding::new(Effect::Refuse, "args_too_large", format!("the arguments are {excess}"));
    Some(refusal.advice(format!("The arguments are {excess}. Split the work into smaller calls.")))
}
