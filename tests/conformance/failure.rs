//! The classifier, against containment's categories and the retry reference's reasons.

use serde_json::{Value, json};

use super::{Line, compare, compare_distinctions};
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

fn judge<T: PartialEq + std::fmt::Debug>(ours: T, theirs: T, line: &Value) -> Line {
    if ours == theirs {
        return Line::Agrees;
    }
    Line::Differs(format!("{ours:?}, not {theirs:?}, for {}", line["input"]))
}

/// The first of `keys` that Python would take as true. `Err` when that is no text.
fn first_text<'a>(payload: &'a Value, keys: &[&str]) -> Result<Option<&'a str>, ()> {
    let given = keys.iter().map(|key| &payload[key]).find(|value| !value.is_null() && *value != "");
    given.map(|value| value.as_str().ok_or(())).transpose()
}

const MESSAGE: &[&str] = &["error", "message", "stderr"];

#[test]
fn categories() {
    let timeouterror = [
        "edge-7", "edge-16", "edge-43", "edge-52", "edge-61", "edge-70", "edge-79", "edge-88",
        "edge-133", "edge-142",
    ];
    compare(
        "classify_containment",
        &[("C4", &timeouterror), ("C2", &["edge-45", "edge-46"])],
        |line| {
            let (input, expected) = (&line["input"], &line["expected"]);
            let number = input["status_or_exit_code"].as_i64().unwrap();
            let field = if (400..600).contains(&number) { "httpStatus" } else { "exitCode" };
            let result =
                json!({"status": "failed", field: number, "error": {"type": input["error_type"]}});
            let theirs = expected["category"].as_str().unwrap().to_lowercase();
            judge(classify(result).unwrap().category.as_str(), &theirs, line)
        },
    );
}

#[test]
fn canonical_reasons() {
    let explained: &[(&str, &[&str])] = &[
        ("R1", &["random-118", "random-155"]),
        ("R4", &["random-158"]),
        ("R6", &["random-76", "random-123", "random-164", "random-191"]),
    ];
    compare("canonical_reason", explained, |line| {
        let Some(reason) = line["input"]["reason"].as_str() else { return Line::Skipped };
        let ours = classify(json!({"status": "failed", "reason": reason})).unwrap().reason;
        // No reason at all is reported as `tool_error`, as the reference's caller does.
        let theirs = line["expected"].as_str().filter(|reason| !reason.is_empty());
        judge(&*ours, theirs.unwrap_or("tool_error"), line)
    });
}

#[test]
fn failures() {
    compare(
        "classify_failure",
        &[("R5", &["random-140", "random-163"]), ("R12", &["random-144"])],
        |line| {
            let payload = &line["input"]["payload"];
            let (Ok(status), Ok(reason), Ok(error)) = (
                first_text(payload, &["status"]),
                first_text(payload, &["failure_reason", "reason"]),
                first_text(payload, MESSAGE),
            ) else {
                return Line::Skipped;
            };
            let status = status.map(|status| match &*status.trim().to_lowercase() {
                "error" | "failed" | "fail" | "failure" | "timeout" => "failed",
                "cancelled" => "cancelled",
                "rejected" => "rejected",
                _ => "completed",
            });
            let ours = classify(json!({"status": status, "reason": reason, "error": error}))
                .map(|found| json!([found.reason, found.category == Category::TerminalNoRetry]));
            let theirs =
                line["expected"].as_object().map(|it| json!([it["reason"], it["hard_stop"]]));
            judge(ours, theirs, line)
        },
    );
}

/// The engine's key for "the same failure" covers the tool, the reason, the text and the targets.
#[test]
fn failure_signatures() {
    // One line differs from the next only in having no status, and so being no failure there.
    compare_distinctions(
        "failure_signature",
        &[("R12", &["edge-0"])],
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
