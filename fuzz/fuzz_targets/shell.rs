//! A shell line, through the command rules, the read-only test and the reading of exit codes.

#![no_main]

use curbline::ToolResult;
use curbline_fuzz::{POLICIES, bash, step};

libfuzzer_sys::fuzz_target!(|line: &str| {
    let policy = &POLICIES[0];
    let state = step(policy, None, &bash(line), &ToolResult::exited(1, ""));
    step(policy, state, &bash(line), &ToolResult::exited(0, "ok"));

    // Nothing that comes after a forbidden command can hide it.
    let forbidden = bash(&format!("git reset --hard\n{line}"));
    assert!(!curbline::decide(policy, None, &forbidden).unwrap().verdict.allow);
});
