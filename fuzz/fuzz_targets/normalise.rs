//! An error's text, through the normaliser, the classifier and clipping.

#![no_main]

use curbline::ToolResult;
use curbline_fuzz::{POLICIES, bash, step};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let signature = |time: &str| {
        let failed = ToolResult::failed(format!("failed at {time} {text}"));
        curbline::classify(&failed, None).unwrap().map(|failure| failure.signature)
    };
    assert_eq!(signature("2026-01-02T03:04:05Z"), signature("2027-11-12T13:14:15Z"));

    let state = step(&POLICIES[0], None, &bash("make"), &ToolResult::failed(text));
    step(&POLICIES[0], state, &bash("make"), &ToolResult::completed(text));
});
