//! The event that every recorded result leaves. It holds the call's hash, never its arguments.

use serde_json::Value;

use crate::base::hash::hex;
use crate::facts::{Facts, Observed};
use crate::model::event::{name, prose};
use crate::model::{Event, Failure, Severity};
use crate::rules::ladder::fingerprint;

/// Longer lists of files are cut, since the event goes to a store with every call.
const MAX_FILES: usize = 64;

fn files(files: &[String]) -> Value {
    if files.is_empty() {
        Value::Null
    } else {
        files.iter().take(MAX_FILES).map(|file| name(file)).collect()
    }
}

pub(super) fn event(
    facts: &Facts<'_>,
    observed: &Observed<'_>,
    failure: Option<&Failure>,
    tokens: u64,
) -> Event {
    let (call, result) = (facts.call, observed.result);
    let mut event = Event::new("attempt", Severity::Info).about(call);
    let mut add = |key, value| event.add(key, value);
    let text = |text: &Option<String>| Value::from(text.as_deref().map(prose));
    add("call", facts.identity().hex().into());
    add("status", observed.status().as_str().into());
    add("tokens", tokens.into());
    add("turn", call.turn.into());
    add("actor", text(&call.actor));
    add("durationMs", result.duration_ms.map(|ms| ms.round() as u64).into());
    add("changedFiles", files(result.changed_files.as_deref().unwrap_or_default()));
    if let Some(strategy) = &call.strategy {
        add("fingerprint", fingerprint(facts).map(|hash| hex(&hash.to_be_bytes())).into());
        add("strategy", text(&strategy.label));
        add("actionsClass", text(&strategy.actions_class));
        add("intendedChange", text(&strategy.intended_change));
        add("hypothesis", text(&strategy.hypothesis));
        add("targetFiles", files(&strategy.target_files));
    }
    if let Some(progress) = &result.progress {
        add("progress", progress.made.as_str().into());
        add("progressMetric", text(&progress.metric));
        add("progressBefore", text(&progress.before));
        add("progressAfter", text(&progress.after));
    }
    if let Some(failure) = failure {
        add_failure(&mut event, failure, observed.error_excerpt.clone());
    }
    event
}

fn add_failure(event: &mut Event, failure: &Failure, excerpt: String) {
    event.code = Some(failure.reason.clone());
    event.reason = Some(excerpt).filter(|excerpt| !excerpt.is_empty());
    event.add("category", failure.category.as_str().into());
    event.add("retry", failure.retry.into());
    event.add(
        "signature",
        Some(failure.signature.as_str()).filter(|signature| !signature.is_empty()).into(),
    );
}
