//! The containment vectors, on a policy with only the tool breaker and the identical-call block.

use serde_json::{Value, json};

use super::Suite;
use super::compare::{misread, misset, named};
use super::session::{Session, walk};
use crate::Category;

/// The reference has one field for three kinds of number. It means 2 and 13 as errnos.
fn result(input: &Value) -> Value {
    let mut result = json!({"status": "failed", "error": {"type": input["error_type"]}});
    match input["status_or_exit_code"].as_i64().unwrap() {
        0 => {}
        2 => result["error"]["code"] = "ENOENT".into(),
        13 => result["error"]["code"] = "EACCES".into(),
        status @ 400..600 => result["httpStatus"] = status.into(),
        exit => result["exitCode"] = exit.into(),
    }
    result
}

#[test]
fn containment() {
    let suite = Suite {
        file: "containment",
        explains: &[
            ("C2 C4 C5", "category retry needs_change refusal"),
            ("C1 C3 C6", "retry refusal"),
        ],
        untagged: &[
            ("C2", "random-7 random-75 random-78 random-80"),
            ("C3", "C3-terminal-not-enforced"),
            (
                "C4",
                "random-3 random-33 random-34 random-45 random-56 random-59 random-62 \
                 random-67 random-68 random-86 random-88 random-91",
            ),
        ],
        mistakes: &[
            ("the breaker never opens", &misset("/breaker/failuresPerTool", json!(false))),
            (
                "the breaker opens after four failures",
                &misset("/breaker/failuresPerTool", json!(4)),
            ),
            ("the breaker cools down at once", &misset("/breaker/coolDownTurns", json!(1))),
            (
                "an identical call is let through",
                &misset("/containment/identicalCalls", json!(false)),
            ),
            ("arguments are not compared", &misread("/arguments", json!({}))),
        ],
    };
    suite.compare(|line| {
        // The reference's breaker never cools down (C1), and the vectors have no time.
        let mut session = Session::new(line, json!({
            "preset": "none",
            "breaker": {"failuresPerTool": line["config"]["max_failures_per_tool"], "coolDownTurns": 1000},
            "containment": {"identicalCalls": true},
        }));
        walk(line, |op, input, expected| {
            let call = json!({"tool": input["tool_name"], "args": input["arguments"]});
            if op == "check_call" {
                let verdict = session.decide(call).unwrap();
                let ours = json!({"refusal": (!verdict.allow).then_some(verdict.code)});
return (ours, json!({"refusal": expected["code"]}));
            }
            let failure = session.record(call, result(input)).unwrap().failure.unwrap();
            let mutate =
                failure.retry == Some(true) && failure.category == Category::ContractRepairRequired;
            let theirs =
                ["category", "allow_retry", "require_argument_mutation"].map(|key| &expected[key]);
            let ours = json!([failure.category, failure.retry, mutate]);
[ours, json!(theirs)].map(|it| named("category retry needs_change", &it)).into()
        })
    });
}
