//! The redactor, the normaliser and the token estimate.

use super::{Line, compare, compare_distinctions, vectors};
use crate::text::{estimate_tokens, redact, signature};

#[test]
fn redaction() {
    // A value on the next line, a bare `key` with a value like any other, and a name that is not `key`.
    let explained: &[(&str, &[&str])] = &[("S12", &["random-21", "random-52", "random-167"])];
    compare("redact", explained, |line| {
        let (Some(text), Some(theirs)) =
            (line["input"]["text"].as_str(), line["expected"].as_str())
        else {
            return Line::Skipped;
        };
        // Every secret in the vectors is made of one of these.
        let left = |masked: &str| ["FAKE", "😀é"].map(|secret| masked.matches(secret).count());
        let ours = redact(text);
        if left(&ours) == left(theirs) && (ours == text) == (theirs == text) {
            Line::Agrees
        } else {
            Line::Differs(format!("{text:?} became {ours:?}, not {theirs:?}"))
        }
    });
}

#[test]
fn error_signatures() {
    // The reference deletes a volatile part, so a text equals the same text without it.
    compare_distinctions(
        "error_signature",
        &[(
            "S30",
            &["random-71", "random-81", "random-115", "random-159", "random-172", "random-180"],
        )],
        |line| &line["expected"]["hash"],
        |line| Some(signature(line["input"]["text"].as_str()?)),
    );
}

#[test]
fn token_estimates() {
    let Some(lines) = vectors("estimate_tokens") else { return };
    // The reference counts characters. A line may differ just where its bytes give another count.
    let wide = lines.iter().filter(|line| {
        let text = line["input"]["text"].as_str().unwrap();
        (text.len() / 4).max(1) != (text.chars().count() / 4).max(1)
    });
    let wide: Vec<&str> = wide.map(|line| line["id"].as_str().unwrap()).collect();
    compare("estimate_tokens", &[("G5", &wide)], |line| {
        let Some(text) = line["input"]["text"].as_str() else { return Line::Skipped };
        let ours = estimate_tokens(text);
        if line["expected"] == ours {
            Line::Agrees
        } else {
            Line::Differs(format!("{ours} for {text:?}"))
        }
    });
}
