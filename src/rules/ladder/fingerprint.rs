//! When two attempts follow the same strategy.

use crate::base::hash;
use crate::facts::Facts;
use crate::model::Strategy;
use crate::rules::retries::files_hash;
use crate::text::{normalise, redact};

/// `None` when the call names no approach. A component or a file alone is a place, not a strategy.
pub(crate) fn fingerprint(facts: &Facts<'_>) -> Option<u64> {
    let strategy = facts.call.strategy.as_ref()?;
    let named = [&strategy.label, &strategy.actions_class, &strategy.intended_change];
    named.into_iter().flatten().find(|text| !text.trim().is_empty())?;
    Some(strategy_hash(strategy, facts.scope().component.as_deref()))
}

/// Case, spacing, volatile parts, secrets and the order of files make no difference.
pub(crate) fn strategy_hash(strategy: &Strategy, component: Option<&str>) -> u64 {
    let texts = [
        component,
        strategy.label.as_deref(),
        strategy.actions_class.as_deref(),
        strategy.intended_change.as_deref(),
    ];
    texts.into_iter().fold(files_hash(&strategy.target_files), |seed, text| {
        let text = normalise(&redact(text.unwrap_or_default())).to_ascii_lowercase();
        hash::mix(text.split_whitespace().fold(seed, hash::mix), [])
    })
}
