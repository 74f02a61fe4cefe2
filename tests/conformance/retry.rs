//! The retry vectors, on a policy with only the retry budgets. Each session id is a run.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Suite;
use super::compare::{misread, misset, named};
use super::hashes::changed_files;
use super::session::{Session, walk};

fn first_given<'a>(payload: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().filter_map(|key| payload[key].as_str()).find(|text| !text.is_empty())
}

#[test]
fn retry() {
    let suite = Suite {
        file: "retry",
        explains: &[
            ("R2 R3 R4 R5 R6", "retry code reason left"),
            ("R7 R9 R11", "retry code left"),
            ("R8", "code"),
        ],
        untagged: &[("R3", "random-68")],
        mistakes: &[
            ("the run has no budget", &misset("/retries/perRun", json!(100))),
            ("one timeout too few", &misset("/retries/perReason/timeout", json!(2))),
            ("one format error too many", &misset("/retries/perReason/format_error", json!(3))),
            ("an unchanged failure is retried", &misset("/retries/noDelta", json!(false))),
            (
                "an unknown reason is retried",
                &misset("/failures/unknownReason", json!("transient_retryable")),
            ),
            ("sessions share a budget", &misread("/session_id", json!("one"))),
        ],
    };
    suite.compare(|line| {
        let fresh = Session::new(line, json!({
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
            [json!(ours), json!(theirs)].map(|it| named("retry code reason left", &it)).into()
        })
    });
}
