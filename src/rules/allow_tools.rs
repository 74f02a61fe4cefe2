//! Only the listed tools may be called.

use super::Gate;
use crate::engine::state::State;
use crate::facts::Facts;
use crate::input::glob_matches;
use crate::model::Effect;
use crate::rules::finding::Finding;
use crate::text::{excerpt, quote};

pub(super) const GATE: Gate =
    Gate { name: "allow_tools", is_on: |settings| settings.allow_tools.is_some(), check };

fn check(facts: &Facts<'_>, _: &State) -> Option<Finding> {
    let allowed = facts.settings.allow_tools.as_ref()?;
    if allowed.iter().any(|pattern| glob_matches(pattern, &facts.call.tool)) {
        return Some(Finding::pass("the tool is listed"));
    }
    let tool = quote(&facts.call.tool);
    let instead = if allowed.is_empty() {
        "No tool is. Answer without one.".to_owned()
    } else {
        format!("Use one of these: {}.", excerpt(&allowed.join(", "), 400))
    };
    let refusal =
        Finding::new(Effect::Refuse, "tool_not_allowed", format!("{tool} is not in `allowTools`"));
    Some(refusal.advice(format!("The tool {tool} is not allowed here. {instead}")))
}
