//! A stop payload, and the same text as a final message with a trailer.

#![no_main]

use curbline::{StopPayload, ToolResult};
use curbline_fuzz::{POLICIES, bash, check, step};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let message = json!({ "last_assistant_message": text }).into();
    for payload in StopPayload::from_json(text).into_iter().chain([message]) {
        for policy in POLICIES.iter() {
            let state = step(policy, None, &bash("pytest"), &ToolResult::exited(0, "1 passed"));
            if let Ok(outcome) = curbline::check_stop(policy, state.as_deref(), &payload) {
                check(policy, &outcome.verdict, &outcome.state);
            }
        }
    }
});
