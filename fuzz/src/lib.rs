//! What the fuzz targets share: policies with every rule on, and the checks on each answer.

use std::sync::LazyLock;

use curbline::{Call, Policy, ToolResult, Verdict};
use serde_json::json;

const STATE_BYTES: usize = 120 * 1024;

/// `default` and `strict`, each with the rules that no preset sets.
pub static POLICIES: LazyLock<[Policy; 2]> = LazyLock::new(|| {
    ["default", "strict"].map(|preset| {
        let source = json!({
            "preset": preset,
            "refuseCommands": ["git reset --hard", "rm -rf"],
            "askCommands": ["git push"],
            "budget": { "tokens": 200_000, "perTool": { "bash": 50_000 } },
            "stop": { "checks": ["pytest", "npm test"] },
        });
        Policy::from_value(source).unwrap()
    })
});

pub fn bash(line: &str) -> Call {
    Call::new("bash", json!({ "command": line }))
}

/// Checks what holds for every verdict, and for every state that the engine writes.
pub fn check(policy: &Policy, verdict: &Verdict, state: &[u8]) {
    assert_eq!(verdict.allow, verdict.effect <= curbline::Effect::Warn);
    assert!(!verdict.code.is_empty());
    assert!(state.len() <= STATE_BYTES);
    curbline::inspect(policy, Some(state)).expect("the engine opens what it wrote");
}

/// Decides and records one call, and returns the next state. An input error changes nothing.
pub fn step(
    policy: &Policy,
    mut state: Option<Vec<u8>>,
    call: &Call,
    result: &ToolResult,
) -> Option<Vec<u8>> {
    if let Ok(decided) = curbline::decide(policy, state.as_deref(), call) {
        check(policy, &decided.verdict, &decided.state);
        state = Some(decided.state);
    }
    if let Ok(recorded) = curbline::record(policy, state.as_deref(), call, result) {
        check(policy, &recorded.verdict, &recorded.state);
        state = Some(recorded.state);
    }
    state
}

/// Takes a state that opens through every function of the engine.
pub fn exercise(policy: &Policy, mut state: Option<Vec<u8>>) {
    let mut timed_out = ToolResult::failed("connect ETIMEDOUT");
    timed_out.duration_ms = Some(30_000.0);
    let steps = [
        (bash("make"), ToolResult::exited(2, "no rule")),
        (bash("make").with_id("a").with_turn(1), ToolResult::exited(2, "no rule")),
        (Call::new("fetch", json!({ "url": "a" })).with_now_ms(1e12), timed_out),
        (bash("git push"), ToolResult::exited(0, "done")),
        (bash("pytest"), ToolResult::exited(0, "1 passed")),
    ];
    for (call, result) in &steps {
        state = step(policy, state, call, result);
    }
    let stopped = curbline::check_stop(policy, state.as_deref(), &json!({}).into()).unwrap();
    check(policy, &stopped.verdict, &stopped.state);

    let mut state = stopped.state;
    let scope = json!({ "type": "mission", "id": "default" });
    let commands = [
        json!({ "type": "approve", "call": { "tool": "bash", "args": { "command": "git push" } }, "approvedBy": "a", "granted": true }),
        json!({ "type": "open_circuit", "scope": scope, "trigger": "manual" }),
        json!({ "type": "request_reset", "scope": scope }),
        json!({ "type": "close_circuit", "scope": scope, "gate": "human_gate", "approvedBy": "a", "cause": "b", "recoveryEvidence": "c" }),
        json!({ "type": "new_task" }),
        json!({ "type": "note", "data": 1 }),
    ];
    for command in commands.map(|command| curbline::Command::from_value(command).unwrap()) {
        state = curbline::control(policy, Some(&state), &command).map_or(state, |done| done.state);
    }
    for tool in curbline::inspection_tools(curbline::Exposure::Always) {
        curbline::run_inspection_tool(policy, Some(&state), tool.name, json!({})).unwrap();
    }
    curbline::verify_events(policy, Some(&state), &[]).unwrap();
}

/// A policy with one rule that refuses, if that loads.
pub fn refusing(when: serde_json::Value, unless: serde_json::Value) -> Option<Policy> {
    let rule = json!({ "id": "rule", "when": when, "unless": unless, "effect": "refuse" });
    Policy::from_value(json!({ "rules": [rule] })).ok()
}

/// Whether a first call, in `/app`, is allowed.
pub fn allows(policy: &Policy, mut call: Call) -> bool {
    (call.cwd, call.home) = (Some("/app".into()), Some("/home/user".into()));
    let decided = curbline::decide(policy, None, &call).unwrap();
    check(policy, &decided.verdict, &decided.state);
    decided.verdict.allow
}
