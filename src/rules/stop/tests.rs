use serde_json::{Value, json};

use super::trailer::{self, Trailer};
use crate::{Call, Effect, Policy, ToolResult, Verdict, check_stop, record};

fn edits(count: usize) -> Vec<u8> {
    (0..count).fold(Vec::new(), |state, index| {
        let call = Call::new("write", json!({"path": format!("src/file_{index}.py")}));
        let state = Some(&state[..]).filter(|state| !state.is_empty());
        record(&Policy::default(), state, &call, &ToolResult::completed(index))
            .unwrap()
            .state
            .to_vec()
    })
}

fn stop(state: Option<&[u8]>, payload: Value) -> Verdict {
    check_stop(&Policy::default(), state, &payload.into()).unwrap().verdict
}

#[test]
fn a_long_run_refuses_no_true_claim_and_most_false_ones() {
    let state = edits(300);
    let effect = |path: String| {
        stop(Some(&state), json!({"truth_claims": {"modified_files": [path]}})).effect
    };
    assert_eq!(effect("src/file_0.py".into()), Effect::Warn);
    assert_eq!(effect("src/file_299.py".into()), Effect::Allow);
    assert!((0..300).all(|index| effect(format!("src/file_{index}.py")) <= Effect::Warn));
    let refused = (0..100).filter(|index| effect(format!("other_{index}.py")) == Effect::Refuse);
    assert!(refused.count() > 60);
}

#[test]
fn a_payload_past_a_limit_is_refused() {
    let deep = (0..100).fold(json!(1), |inner, _| json!([inner]));
    for payload in [
        json!({"last_assistant_message": "a".repeat(2 << 20)}),
        json!({"truth_claims": deep}),
        json!({"truth_claims": {"tests_ran": vec!["a"; 10_001]}}),
    ] {
        assert_eq!(stop(None, payload).code, "failed_stop_contract");
    }
}

/// At these sizes anything worse than linear would not finish.
#[test]
fn openers_without_end_are_read_once() {
    for opener in [
        "```json {\"challenge_coverage\"",
        "STOP_FIELDS_JSON: [\"",
        "STOP_FIELDS_JSON:[[",
        "```json{\"",
    ] {
        let text = format!("{}\nSTOP_FIELDS_JSON: {{\"a\": 1}}", opener.repeat(30_000));
        assert!(
            matches!(trailer::parse(&text), Trailer::Fields(fields) if fields["a"] == 1),
            "{opener}"
        );
    }
}

#[test]
fn a_trailer_that_python_would_crash_on_is_invalid() {
    for json in ["{\"a\": NaN}", "{\"a\": 1e999}", "{\"a\": \"\\ud800\"}", &"[".repeat(2000)] {
        assert_eq!(trailer::parse(&format!("STOP_FIELDS_JSON: {json}")), Trailer::InvalidJson);
    }
}
