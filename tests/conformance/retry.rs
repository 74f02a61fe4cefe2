//! The retry vectors, on a policy with only the retry budgets. Each session id is a run.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::compare;
use super::hashes::changed_files;
use super::session::{Session, walk};

fn first_given<'a>(payload: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().filter_map(|key| payload[key].as_str()).find(|text| !text.is_empty())
}

#[test]
fn retry() {
    compare("retry", &[], |line| {
        let fresh = Session::new(json!({
            "preset": "none",
            "failures": {"unknownReason": "terminal_no_retry"},
            "retries": {
                "perRun": line["config"]["max_retries"].as_i64().unwrap().max(0),
                "perReason": {"timeout": 3, "tool_error": 3, "shape_mismatch": 2, "format_error": 2, "range_error": 1},
                "noDelta": true,
            },
        }));
        let mut sessions = BTreeMap::new();
        walk(line, |_, input, expected| {
            let payload = &input["payload"];
            let word = payload["status"].as_str().unwrap_or("").trim().to_lowercase();
            let call = json!({"tool": first_given(payload, &["tool_name"]).unwrap_or("unnamed")});
            let result = match word.as_str() {
                "error" | "failed" | "fail" => json!({
                    "status": "failed",
                    "reason": first_given(payload, &["failure_reason", "reason"]),
                    "error": first_given(payload, &["error", "message", "stderr"]),
                    "changedFiles": changed_files(payload),
                }),
                "cancelled" => json!({"status": "cancelled"}),
                _ => json!({"status": "completed"}),
            };
            let session =
                sessions.entry(input["session_id"].to_string()).or_insert_with(|| fresh.clone());
            let ours = session.record(call, result).unwrap().failure;
            let ours = ours.map(|failure| {
                json!([failure.retry, failure.code, failure.reason, failure.retries_left])
            });
            let theirs = ["should_retry", "decision_code", "reason", "budget_remaining"]
                .map(|key| &expected[key]);
            (json!(ours), json!((!expected.is_null()).then_some(theirs)))
        })
    });
}
