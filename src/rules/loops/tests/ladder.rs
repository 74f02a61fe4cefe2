use super::*;

fn read() -> (Value, Value) {
    (call("read", json!({"path": "a"})), ok("text"))
}

fn after(start: Vec<Turn>, rest: Turn) -> String {
    PLAIN.effects(&Policy::default(), &[start, laps(1, |_| rest.clone())].concat())
}

#[test]
fn a_refusal_lets_other_calls_through_and_lifts_after_news() {
    let other = (call("read", json!({"path": "b"})), ok("other text"));
    assert_eq!(after(laps(4, |_| vec![read()]), vec![other, read()]), "aawraa");
}

#[test]
fn a_refused_approach_leaves_the_rest_of_the_tool_open() {
    let ssh = |n| (bash(&format!("ssh -p {n} db")), exited(255, "Permission denied"));
    let look = (bash("ls keys"), exited(0, "db.pem"));
    let right = (bash("ssh -i keys/db.pem db"), exited(0, "welcome"));
    assert_eq!(after(laps(6, |n| vec![ssh(n)]), vec![look, right.clone()]), "aaawwraa");
    assert_eq!(after(laps(6, |n| vec![ssh(n)]), vec![right]), "aaawwrw");
}

#[test]
fn a_host_that_never_asks_is_still_halted() {
    let host = Host { manner: Manner::NeverAsks, ..PLAIN };
    assert_eq!(host.effects(&Policy::default(), &laps(8, |_| vec![read()])), "aawwwwhh");
}

#[test]
fn endless_refusals_by_another_gate_halt() {
    let policy = policy(json!({"allowTools": ["read"]}));
    let forbidden = |n| (call("write", json!(n)), ok(""));
    assert_eq!(PLAIN.effects(&policy, &laps(10, |_| vec![forbidden(0)])), "rrrrrrrrhh");
    assert_eq!(PLAIN.effects(&policy, &laps(32, |n| vec![forbidden(n)])), "r".repeat(30) + "hh");
    assert_eq!(PLAIN.effects(&policy, &[(0..30).map(forbidden).collect()]), "r");
    let work = |n| (call("read", json!(n)), ok(word(n)));
    assert_eq!(PLAIN.effects(&policy, &laps(12, |n| vec![forbidden(n), work(n)])), "ra".repeat(12));
}

#[test]
fn a_warning_names_the_tool_and_the_turns() {
    let other = (call("list", json!({})), ok("a b"));
    let verdicts = PLAIN.play(&Policy::default(), &laps(2, |_| vec![read(), other.clone()]));
    let last = verdicts.last().unwrap();
    assert_eq!((last.effect, last.code), (Effect::Warn, "oscillation_abab"));
    assert_eq!(
        last.r#loop,
        Some(crate::LoopReport { period: 2, repeats: 2, turns: vec![1, 2, 3] })
    );
    assert!(last.advice.as_ref().unwrap().contains("`list`"));
}

#[test]
fn strict_stops_an_oscillation_after_four_steps() {
    let turns = laps(3, |_| vec![read(), (call("list", json!({})), ok("a b"))]);
    let verdicts = PLAIN.play(&policy(json!({"preset": "strict"})), &turns);
    assert!(verdicts[..3].iter().all(|verdict| verdict.allow));
    assert_eq!((verdicts[4].allow, verdicts[4].code), (false, "oscillation_abab"));
}

#[test]
fn rules_switch_off() {
    let turns = laps(12, |_| vec![read()]);
    let effects = |source| PLAIN.effects(&policy(source), &turns);
    assert_eq!(effects(json!({"preset": "none"})), "aaaaaaaaaaaa");
    assert_eq!(effects(json!({"loops": false})), "aaaaaaaaaaaa");
    assert_eq!(
        effects(json!({"loops": {"sameResult": false, "stallPoints": false}})),
        "a".repeat(12)
    );
    assert_eq!(effects(json!({"loops": {"haltAfter": false}})), "aawrrrrrrrrr");
    assert_eq!(effects(json!({"preset": "none", "loops": {"sameResult": 8}})), "aaaaawwwrrrr");
}

#[test]
fn late_results_of_an_earlier_turn_add_no_strike() {
    let (policy, mut state) = (Policy::default(), None::<Vec<u8>>);
    for n in 0..12 {
        let call = Call::new("get", json!({"ID": n})).with_turn(1 + n % 2);
        let result = ToolResult::failed("`id` is required");
        let recorded = record(&policy, state.as_deref(), &call, &result).unwrap();
        assert_eq!(recorded.verdict.effect, Effect::Allow, "result {n}");
        state = Some(recorded.state);
    }
}

#[test]
fn late_results_add_no_strike_to_the_same_call_either() {
    let (policy, mut state) = (Policy::default(), None::<Vec<u8>>);
    for n in 0..8 {
        let call = Call::new("get", json!({})).with_turn(1 + n % 2);
        let result = ToolResult::completed("text");
        let recorded = record(&policy, state.as_deref(), &call, &result).unwrap();
        assert_eq!(recorded.verdict.effect, Effect::Allow, "result {n}");
        state = Some(recorded.state);
    }
}
