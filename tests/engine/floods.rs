//! Endless names and oversized input neither grow the state past its cap nor lift a limit.

use curbline::{Args, Call, Effect, Policy, ToolResult};
use serde_json::{Value, json};

use crate::run::Run;

const CAP: usize = 120 * 1024;

fn long(prefix: &str, index: usize) -> String {
    format!("{prefix} {index} {}", "is a long name ".repeat(8))
}

fn open(run: &mut Run, scope: Value) -> Result<(), curbline::Error> {
    run.control(json!({"type": "open_circuit", "scope": scope, "trigger": long("runtime", 0), "reason": long("reason", 0)}))
}

#[test]
fn invented_tools_push_out_no_budget_circuit_or_breaker() {
    let mut run =
        Run::new(json!({"budget": {"perTool": {"read": 1}}, "breaker": {"failuresPerTool": 2}}));
    run.record(&json!({"tool": "read"}), &json!({"output": "spent"}));
    for _ in 0..2 {
        run.record(&json!({"tool": "flaky", "nowMs": 0}), &json!({"httpStatus": 500}));
    }
    open(&mut run, json!({"type": "component", "id": "db"})).unwrap();
    for index in 0..20_000 {
        let result = if index % 2 == 0 {
            json!({"output": format!("answer {index}")})
        } else {
            json!({"httpStatus": 503})
        };
        run.record(&json!({"tool": format!("tool_{index}")}), &result);
        run.log.clear();
    }
    assert!(run.blob().len() < CAP / 4, "{} bytes", run.blob().len());
    run.control(json!({"type": "new_task"})).unwrap();
    assert_eq!(run.decide(&json!({"tool": "read"})).code, "tool_budget_exhausted");
    assert_eq!(run.decide(&json!({"tool": "flaky", "nowMs": 1})).code, "circuit_open");
    assert_eq!(
        run.decide(&json!({"tool": "t", "scope": {"component": "db"}})).code,
        "circuit_already_open"
    );
    assert!(run.decide(&json!({"tool": "fresh"})).allow);
}

#[test]
fn what_needs_a_new_entry_in_a_full_share_is_refused() {
    type Case = (Value, fn(usize) -> Value, Value);
    let cases: [Case; 3] = [
        (
            json!({"budget": {"perTool": {"*": 100}}}),
            |at| json!({"tool": format!("t{at}")}),
            json!({"output": "some"}),
        ),
        (
            json!({"ladder": {"iterations": 9}}),
            |at| json!({"tool": "t", "scope": {"mission": format!("m{at}")}}),
            json!({}),
        ),
        (
            json!({"breaker": {"failuresPerTool": 1}}),
            |at| json!({"tool": format!("t{at}")}),
            json!({"error": "no"}),
        ),
    ];
    for (mut policy, call, result) in cases {
        policy["preset"] = "none".into();
        let mut run = Run::new(policy);
        (0..300).for_each(|at| drop(run.record(&call(at), &result)));
        assert_eq!(run.decide(&call(999)).code, "state_full");
        assert!(run.decide(&call(0)).allow, "one that has its entry goes on");
    }
}

#[test]
fn every_share_full_at_once_fits_the_cap() {
    let mut run = Run::new(json!({
        "preset": "strict", "askCommands": ["git push"], "budget": {"perTool": {"*": 4_000_000_000_u32}},
        "retries": {"perRun": 100_000, "perReason": {"timeout": false}, "perTransientReason": false},
        "containment": {"assumeIdempotent": false}, "loops": {"openCircuit": false},
    }));
    let circuit = |at| json!({"type": "work_package", "id": long("package", at), "mission": long("mission", at)});
    assert_eq!(
        (0..200).find_map(|at| open(&mut run, circuit(at)).err()).unwrap().code(),
        "state_full"
    );
    for index in 0..420 {
        let call = |lap: usize, line: &str| {
            json!({
                "tool": long("tool", index), "args": {"command": format!("{line} {index} a b c d e f/g.py")}, "agent": long("agent", index / 3),
                "id": format!("{index}.{lap}"), "nowMs": 9e15, "scope": {"mission": format!("m{index}")},
                "strategy": {"label": format!("way {lap}"), "targetFiles": [format!("f{index}")]},
            })
        };
        run.decide(&call(0, "git push"));
        for lap in 1..5 {
            let error =
                if index % 2 == 0 { "timed out".to_owned() } else { long("format error", index) };
            run.decide(&call(lap, "run"));
            run.record(&call(lap, "run"), &json!({"error": error, "durationMs": 9e15, "tokens": 1e8, "changedFiles": [format!("{index}/{lap}")]}));
        }
        run.log.clear();
        assert!(run.blob().len() <= CAP);
    }
    let global = json!({"type": "open_circuit", "scope": {"type": "global"}, "trigger": "persistence_corrupted"});
    run.control(global).unwrap();
    let report = run.inspect().unwrap();
    assert_eq!((report.circuits.len(), report.tools.len()), (128, 128));
    assert!(report.state_bytes > 80_000, "the flood reached only {} bytes", report.state_bytes);
}

#[test]
fn arguments_at_ten_times_a_limit_are_refused() {
    let deep = (0..200_000).fold(Value::Null, |inner, _| Value::Array(vec![inner]));
    let huge = Value::from("x".repeat(40 << 20));
    let texts = [
        format!("[{}1]", r#"{"a":1},"#.repeat(500_000)),
        "[".repeat(200_000),
        format!("\"{}\"", "x".repeat(40 << 20)),
    ];
    for args in [deep.into(), huge.into()]
        .into_iter()
        .chain(texts.iter().map(|text| Args::from_json(text).unwrap()))
    {
        let verdict =
            curbline::decide(&Policy::default(), None, &Call::new("t", args)).unwrap().verdict;
        assert_eq!((verdict.effect, verdict.code), (Effect::Refuse, "args_too_large"));
    }
}

#[test]
fn a_huge_output_is_clipped_and_charged_for_what_is_shown() {
    let result = ToolResult::completed(format!(
        "first line\n{}last line",
        "a line of output\n".repeat(5 << 20)
    ));
    let policy = Policy::default();
    let done = curbline::record(&policy, None, &Call::new("t", Value::Null), &result).unwrap();
    assert!(
        done.output.starts_with("first line")
            && done.output.ends_with("last line")
            && done.output.len() <= 128 * 1024
    );
    let used = curbline::inspect(&policy, Some(&done.state)).unwrap().budgets.tokens.used;
    assert!(used.abs_diff(done.output.len() as u64 / 4) < 20, "{used}");
}
