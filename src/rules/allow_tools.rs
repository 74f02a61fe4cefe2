//! Only the listed tools may be called.

use super::Gate;
use crate::facts::Facts;
use crate::input::glob_matches;
use crate::model::Effect;
use crate::rules::finding::Finding;
use crate::text::{excerpt, quote};

pub(crate) struct AllowTools;

impl Gate for AllowTools {
    type Settings = Option<Vec<String>>;
    const NAME: &str = "allow_tools";
    const KEY: &str = "allowTools";

    fn is_on(allowed: &Self::Settings) -> bool {
        allowed.is_some()
    }

    fn check(allowed: &Self::Settings, facts: &Facts<'_>) -> Option<Finding> {
        let allowed = allowed.as_ref()?;
        if allowed.iter().any(|pattern| glob_matches(pattern, &facts.call.tool)) {
            return Some(Finding::pass("the tool is listed"));
        }
        let tool = quote(&facts.call.tool);
        let instead = if allowed.is_empty() {
            "No tool is. Answer without one.".to_owned()
        } else {
            format!("Use one of these: {}.", excerpt(&allowed.join(", "), 400))
        };
        let refusal = Finding::new(
            Effect::Refuse,
            "tool_not_allowed",
            format!("{tool} is not in `allowTools`"),
        );
        Some(refusal.advice(format!("The tool {tool} is not allowed here. {instead}")))
    }
}
