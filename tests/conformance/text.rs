//! The redactor, the normaliser and the token estimate.

use serde_json::json;

use super::compare::misspelt;
use super::{Line, Suite, vectors};
use crate::text::{estimate_tokens, redact, signature};

#[test]
fn redaction() {
    // A value on the next line, a bare `key` with a value like any other, and a name that is not `key`.
    let suite = Suite {
        file: "redact",
        explains: &[("S10 S11", "left altered"), ("S12", "left altered")],
        untagged: &[("S12", "random-21 random-52 random-167")],
        mistakes: &[
            ("a name is not known", &misspelt("/text", "password", "watchword")),
            ("a prefix is not known", &misspelt("/text", "ghp_", "ghq_")),
        ],
    };
    suite.compare(|line| {
        let (Some(text), Some(theirs)) =
            (line["input"]["text"].as_str(), line["expected"].as_str())
        else {
            return Line::skipped();
        };
        // Every secret in the vectors is made of one of these.
        let left = |masked: &str| ["FAKE", "😀é"].map(|secret| masked.matches(secret).count());
        let ours = redact(text);
        let outcome = |masked: &str| json!({"left": left(masked), "altered": masked != text});
        Line::of(&outcome(&ours), &outcome(theirs))
    });
}

#[test]
fn error_signatures() {
    // The reference deletes a volatile part, so a text equals the same text without it.
    let suite = Suite {
        file: "error_signature",
        explains: &[("S14 S15 S16 S30", "equals")],
        untagged: &[("S30", "random-71 random-81 random-115 random-159 random-172 random-180")],
        mistakes: &[("ids and times are taken for news", &misspelt("/text", "-", " to "))],
    };
    suite.compare_distinctions(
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
    let suite = Suite {
        file: "estimate_tokens",
        explains: &[("G5", "tokens")],
        untagged: &[("G5", &wide.join(" "))],
        mistakes: &[("blanks are not counted", &misspelt("/text", " ", ""))],
    };
    suite.compare(|line| {
        let Some(text) = line["input"]["text"].as_str() else { return Line::skipped() };
        Line::of(&json!({"tokens": estimate_tokens(text)}), &json!({"tokens": line["expected"]}))
    });
}
