//! A rule on the first line, and calls on the others. One that loads must judge them all alike in
//! any company, and its own `when` as an `unless` must never make it fire.

#![no_main]

use curbline::{Call, Effect, Policy, ToolResult, decide};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut lines = text.lines();
    let Some(Ok(Value::Object(rule))) = lines.next().map(serde_json::from_str) else { return };
    let load = |rules: Value| Policy::from_value(json!({ "preset": "none", "rules": rules }));
    let Ok(policy) = load(json!([rule])) else { return };
    let mut shadow = rule.clone();
    shadow.extend([("id".into(), "a shadow".into()), ("mode".into(), "shadow".into())]);
    let mut excused = rule.clone();
    excused.insert("unless".into(), rule["when"].clone());
    let excused = load(json!([excused])).ok().filter(|_| !rule.contains_key("unless"));
    let with_shadow = load(json!([shadow, rule])).ok();

    let mut state = None;
    for call in
        lines.map(|line| Call::from_json(line).unwrap_or_else(|_| curbline_fuzz::bash(line)))
    {
        let effect =
            |policy| decide(policy, None, &call).map_or(Effect::Allow, |it| it.verdict.effect);
        assert!(with_shadow.as_ref().is_none_or(|other| effect(other) == effect(&policy)));
        assert!(excused.as_ref().is_none_or(|other| effect(other) <= effect(&policy)));
        state = curbline_fuzz::step(&policy, state, &call, &ToolResult::completed("done"));
    }
});
