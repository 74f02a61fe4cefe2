//! `detect_abab`, which is public as it stands.

use serde_json::json;

use super::{Line, Suite};

#[test]
fn detect_abab() {
    let suite = Suite {
        file: "detect_abab",
        mistakes: &[("the last item is not read", &|line| {
            drop(line["input"]["sequence"].as_array_mut().unwrap().pop())
        })],
        ..Suite::default()
    };
    suite.compare(|line| {
        let sequence: Vec<String> =
            serde_json::from_value(line["input"]["sequence"].clone()).unwrap();
        let found = crate::detect_abab(&sequence);
        Line::of(&json!({"found": found}), &json!({"found": line["expected"]}))
    });
}
