//! `detect_abab`, which is public as it stands.

use super::{Line, compare};

#[test]
fn detect_abab() {
    compare("detect_abab", &[], |line| {
        let sequence: Vec<String> =
            serde_json::from_value(line["input"]["sequence"].clone()).unwrap();
        let found = crate::detect_abab(&sequence);
        if line["expected"] == found { Line::Agrees } else { Line::Differs(format!("got {found}")) }
    });
}
