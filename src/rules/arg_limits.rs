//! Arguments too large or too deep to be checked are refused, under every policy.

use super::Gate;
use crate::facts::Facts;
use crate::model::Effect;
use crate::rules::finding::Finding;

pub(crate) struct ArgLimits;

impl Gate for ArgLimits {
    type Settings = ();
    const NAME: &str = "limits";
    const KEY: &str = "limits";

    fn is_on((): &Self::Settings) -> bool {
        true
    }

    fn check((): &Self::Settings, facts: &Facts<'_>) -> Option<Finding> {
        let excess = facts.call.args.excess()?;
        let refusal =
            Finding::new(Effect::Refuse, "args_too_large", format!("the arguments are {excess}"));
        Some(
            refusal
                .advice(format!("The arguments are {excess}. Split the work into smaller calls.")),
        )
    }
}
