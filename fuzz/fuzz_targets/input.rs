//! A run as JSON Lines of calls, results and commands, whose log must verify at the end.

#![no_main]

use curbline::{Call, Command, Error, Event, Policy, ToolResult};
use curbline_fuzz::POLICIES;
use serde_json::Value;

fn apply(
    policy: &Policy,
    state: Option<&[u8]>,
    op: &Value,
) -> Result<(Vec<u8>, Vec<Event>), Error> {
    if let Some(command) = op.get("command") {
        let done = curbline::control(policy, state, &Command::from_value(command.clone())?)?;
        return Ok((done.state, done.events));
    }
    let call = Call::from_value(op["call"].clone())?;
    match op.get("result") {
        None => curbline::decide(policy, state, &call).map(|done| (done.state, done.events)),
        Some(result) => {
            curbline::record(policy, state, &call, &ToolResult::from_value(result.clone())?)
                .map(|done| (done.state, done.events))
        }
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let ops: Vec<Value> = text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    for policy in POLICIES.iter() {
        let (mut state, mut log) = (None, Vec::<Value>::new());
        for op in &ops {
            if let Ok((next, events)) = apply(policy, state.as_deref(), op) {
                state = Some(next);
                // Through text, as a host would store them.
                let stored = serde_json::to_string(&events).unwrap();
                log.extend(serde_json::from_str::<Vec<Value>>(&stored).unwrap());
            }
        }
        assert_eq!(curbline::verify_events(policy, state.as_deref(), &log).unwrap().fault, None);
    }
});
