//! The classifier, against containment's categories and the retry reference's reasons.

use serde_json::{Value, json};

use super::compare::{misread, misspelt, named};
use super::{Line, Suite};
use crate::facts::Facts;
use crate::failure::{Diagnosis, diagnose, result_text};
use crate::model::Category;
use crate::rules::retries::{failure_key, files_hash};
use crate::text::redact;
use crate::{Call, Policy, ToolResult};

/// Classifies as `strict` does, where an unknown reason is a hard stop as in the reference.
fn with_diagnosis<T>(
    call: Value,
    result: Value,
    then: impl FnOnce(&Facts<'_>, Diagnosis) -> T,
) -> Option<T> {
    let policy = Policy::from_value(json!({"preset": "strict"})).unwrap();
    let (call, result) = (Call::from_value(call).unwrap(), ToolResult::from_value(result).unwrap());
    let facts = policy.settings.facts(&call);
    diagnose(&policy.settings.failures, &facts, &result, &redact(&result_text(&result)))
        .map(|found| then(&facts, found))
}

fn classify(result: Value) -> Option<Diagnosis> {
    with_diagnosis(json!({"tool": "tool"}), result, |_, found| found)
}

/// The first of `keys` that Python would take as true. `Err` when that is no text.
fn first_text<'a>(payload: &'a Value, keys: &[&str]) -> Result<Option<&'a str>, ()> {
    let given = keys.iter().map(|key| &payload[key]).find(|value| !value.is_null() && *value != "");
    given.map(|value| value.as_str().ok_or(())).transpose()
}

const MESSAGE: &[&str] = &["error", "message", "stderr"];

#[test]
fn categories() {
    let suite = Suite {
        file: "classify_containment",
        explains: &[("C2 C4 C5", "category")],
        untagged: &[
            (
                "C4",
                "edge-7 edge-16 edge-43 edge-52 edge-61 edge-70 edge-79 edge-88 edge-133 \
                 edge-142",
            ),
            ("C2", "edge-45 edge-46"),
        ],
        mistakes: &[
            ("the status is not read", &misread("/status_or_exit_code", json!(0))),
            ("the error's type is not read", &misread("/error_type", json!(""))),
        ],
    };
    suite.compare(|line| {
        let (input, expected) = (&line["input"], &line["expected"]);
        let number = input["status_or_exit_code"].as_i64().unwrap();
        let field = if (400..600).contains(&number) { "httpStatus" } else { "exitCode" };
        let result =
            json!({"status": "failed", field: number, "error": {"type": input["error_type"]}});
        let theirs = expected["category"].as_str().unwrap().to_lowercase();
        Line::of(
            &json!({"category": classify(result).unwrap().category}),
            &json!({"category": theirs}),
        )
    });
}

#[test]
fn canonical_reasons() {
    let suite = Suite {
        file: "canonical_reason",
        explains: &[("R1 R4 R5 R6", "reason")],
        untagged: &[
            ("R1", "random-118 random-155"),
            ("R4", "random-158"),
            ("R6", "random-76 random-123 random-164 random-191"),
        ],
        mistakes: &[("a timeout is not known", &misspelt("/reason", "timeout", "delay"))],
    };
    suite.compare(|line| {
        let Some(reason) = line["input"]["reason"].as_str() else { return Line::skipped() };
        let ours = classify(json!({"status": "failed", "reason": reason})).unwrap().reason;
        // No reason at all is reported as `tool_error`, as the reference's caller does.
        let theirs = line["expected"].as_str().filter(|reason| !reason.is_empty());
        Line::of(&json!({"reason": ours}), &json!({"reason": theirs.unwrap_or("tool_error")}))
    });
}

#[test]
fn failures() {
    let suite = Suite {
        file: "classify_failure",
        explains: &[("R1 R3 R4 R5 R6 R12", "reason hard_stop"), ("R2", "hard_stop")],
        untagged: &[("R5", "random-140 random-163"), ("R12", "random-144"), ("R3", "random-103")],
        mistakes: &[
            ("the reason is not read", &misread("/payload/reason", json!(null))),
            ("the error's text is not read", &misread("/payload/error", json!("failed"))),
        ],
    };
    suite.compare(|line| {
        let payload = &line["input"]["payload"];
        let (Ok(status), Ok(reason), Ok(error)) = (
            first_text(payload, &["status"]),
            first_text(payload, &["failure_reason", "reason"]),
            first_text(payload, MESSAGE),
        ) else {
            return Line::skipped();
        };
        let status = status.map(|status| match &*status.trim().to_lowercase() {
            "error" | "failed" | "fail" | "failure" | "timeout" => "failed",
            "cancelled" => "cancelled",
            "rejected" => "rejected",
            _ => "completed",
        });
        let ours = classify(json!({"status": status, "reason": reason, "error": error}))
            .map(|found| json!([found.reason, found.category == Category::TerminalNoRetry]));
        let theirs = line["expected"].as_object().map(|it| json!([it["reason"], it["hard_stop"]]));
        Line::of(
            &named("reason hard_stop", &json!(ours)),
            &named("reason hard_stop", &json!(theirs)),
        )
    });
}

/// The engine's key for "the same failure" covers the tool, the reason, the text and the targets.
#[test]
fn failure_signatures() {
    // One line differs from the next only in having no status, and so being no failure there.
    let suite = Suite {
        file: "failure_signature",
        explains: &[("R11 R12", "equals")],
        untagged: &[("R12", "edge-0")],
        mistakes: &[
            ("the reason is left out", &misread("/reason", json!("timeout"))),
            ("the text is left out", &misread("/payload/error", json!("failed"))),
        ],
    };
    suite.compare_distinctions(
        |line| &line["expected"],
        |line| {
            let payload = &line["input"]["payload"];
            let files = |key: &str| {
                serde_json::from_value::<Option<Vec<String>>>(payload[key].clone()).ok()
            };
            let (targets, planned) = (files("target_files")?, files("planned_files")?);
            let tool = first_text(payload, &["tool_name"]).ok()?.unwrap_or("tool");
            let call = json!({"tool": tool, "strategy": {"targetFiles": targets}});
            let error = first_text(payload, MESSAGE).ok()?;
            let result =
                json!({"status": "failed", "reason": line["input"]["reason"], "error": error});
            let key = with_diagnosis(call, result, |facts, found| failure_key(facts, &found));
            Some((key, files_hash(&planned.unwrap_or_default())))
        },
    );
}
