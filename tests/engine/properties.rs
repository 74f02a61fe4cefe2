//! Seeded properties of random runs.

use curbline::{Call, Policy, ToolResult};
use serde_json::{Value, json};

use crate::random::{policies, steps};
use crate::run::Run;

fn each_case(check: impl Fn(&Value, u64)) {
    for policy in policies() {
        (0..12).for_each(|seed| check(&policy, seed));
    }
}

/// JSON text with the keys of every object in a random order.
fn shuffled(value: &Value, rng: &mut fastrand::Rng) -> String {
    match value {
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(|item| shuffled(item, rng)).collect::<Vec<_>>().join(",")
        ),
        Value::Object(keys) => {
            let mut entries: Vec<_> = keys
                .iter()
                .map(|(key, item)| format!("{}:{}", json!(key), shuffled(item, rng)))
                .collect();
            rng.shuffle(&mut entries);
            format!("{{{}}}", entries.join(","))
        }
        other => other.to_string(),
    }
}

#[test]
fn key_order_changes_nothing() {
    each_case(|policy, seed| {
        let play = |order| {
            let mut rng = fastrand::Rng::with_seed(order);
            let policy = Policy::from_json(&shuffled(policy, &mut rng)).unwrap();
            steps(seed, 30, "x").iter().fold(None, |state: Option<Vec<u8>>, (call, result)| {
                let call = Call::from_json(&shuffled(call, &mut rng)).unwrap();
                let result = ToolResult::from_json(&shuffled(result, &mut rng)).unwrap();
                let state = curbline::decide(&policy, state.as_deref(), &call).unwrap().state;
                Some(curbline::record(&policy, Some(&state), &call, &result).unwrap().state)
            })
        };
        assert_eq!(play(1), play(2));
    });
}

#[test]
fn delivering_twice_counts_once() {
    each_case(|policy, seed| {
        let (mut once, mut twice) = (Run::new(policy.clone()), Run::new(policy.clone()));
        for (call, result) in &steps(seed, 40, "x") {
            let allowed = once.decide(call).allow;
            assert_eq!(
                [twice.decide(call).allow, twice.decide(call).allow],
                [allowed; 2],
                "{call}"
            );
            if allowed {
                once.record(call, result);
                let (first, second) = (twice.record(call, result), twice.record(call, result));
                assert_eq!(
                    first.failure.map(|it| it.retry),
                    second.failure.map(|it| it.retry),
                    "{call} {result}"
                );
                assert_eq!(once.output, twice.output);
            }
            assert!(once.state == twice.state && once.log == twice.log, "{call}");
        }
    });
}

#[test]
fn a_stricter_policy_never_allows_more() {
    let ladder = [
        json!({"preset": "none"}),
        json!({}),
        json!({"refuseCommands": ["sudo"], "budget": {"tokens": 150}}),
        json!({"refuseCommands": ["sudo"], "budget": {"tokens": 100}, "allowTools": ["bash", "fetch"], "recencyWindow": 2}),
    ];
    let pairs = ladder
        .windows(2)
        .map(|pair| (pair[0].clone(), pair[1].clone()))
        .chain([(json!({}), json!({"preset": "strict"}))]);
    for (mild, strict) in pairs {
        let mut only_strict_refused = 0;
        for seed in 0..15 {
            // Both see the same history, as in a replay.
            let (mut mild, mut strict) = (Run::new(mild.clone()), Run::new(strict.clone()));
            for (call, result) in &steps(seed, 50, "x") {
                let (by_mild, by_strict) = (mild.decide(call), strict.decide(call));
                assert!(
                    by_mild.allow || !by_strict.allow,
                    "seed {seed}: {by_mild:?} against {by_strict:?}"
                );
                only_strict_refused += usize::from(by_mild.allow && !by_strict.allow);
                mild.record(call, result);
                strict.record(call, result);
            }
        }
        assert!(only_strict_refused > 0);
    }
}

#[test]
fn a_planted_secret_appears_nowhere() {
    const CORE: &str = "FAKE0secret0FAKE0secret0FAKE";
    let forms = [
        format!("password={CORE}"),
        format!("ghp_{CORE}00000000"),
        format!("https://user:{CORE}@example.com"),
    ];
    each_case(|policy, seed| {
        let word = &forms[seed as usize % forms.len()];
        let mut run = Run::new(policy.clone());
        let mut seen = String::new();
        for (call, result) in &steps(seed, 30, word) {
            seen += &json!([run.decide(call), run.record(call, result), run.output]).to_string();
            seen += &String::from_utf8_lossy(run.blob());
        }
        let scope = json!({"type": "work_package", "id": word, "mission": word});
        for command in [
            json!({"type": "open_circuit", "scope": scope, "trigger": word, "reason": word}),
            json!({"type": "request_reset", "scope": scope, "requestedBy": word, "cause": word, "recoveryEvidence": word}),
            json!({"type": "close_circuit", "scope": scope, "gate": "human_gate", "approvedBy": word, "cause": word, "recoveryEvidence": word}),
            json!({"type": "note", "event": word, "kind": word, "code": word, "reason": word, "data": {word: [word], "secret": CORE}}),
            json!({"type": "new_task", "agent": word}),
        ] {
            run.control(command).unwrap();
            seen += &String::from_utf8_lossy(run.blob());
        }
        seen += &run.control(json!({"type": word})).unwrap_err().to_string();
        let claim = json!({"truth_claims": {"modified_files": [word], "tests_ran": [word]}, "failed_approach": {"summary": word, "reason": word}});
        seen += &json!([run.stop(&claim), run.inspect().unwrap(), run.log]).to_string();
        let seen = seen.to_lowercase();
        let leak = seen
            .find("0secret0")
            .map(|at| &seen[seen.floor_char_boundary(at.saturating_sub(120))..at + 8]);
        assert_eq!(leak, None);
        assert!(seen.contains("[curbline:redacted]"));
    });
}
