//! A log that was tampered with does not verify.

use curbline::{EventFilter, filter_events, verify_events};
use serde_json::{Value, json};

use crate::random::policies;
use crate::run::{Run, busy};

fn sample(seed: u64) -> Run {
    let [_, _, strict, _] = policies();
    let mut run = busy(Run::new(strict), seed);
    let evidence = json!({"b": [1.0, 2.5, null], "a": {"é": "\u{1}"}, "hash": "inner"});
    run.control(json!({"type": "note", "kind": "log", "data": evidence, "nowMs": 5})).unwrap();
    run
}

fn fault(run: &Run, log: &[Value]) -> Option<(&'static str, u64)> {
    let found = verify_events(&run.policy, run.state.as_deref(), log).unwrap();
    assert_eq!(found.ok, found.fault.is_none());
    found.fault.map(|fault| (fault.code, fault.index))
}

#[test]
fn each_kind_of_tampering_is_found_and_placed() {
    let run = sample(1);
    let edited = |edit: &dyn Fn(&mut Vec<Value>)| {
        let mut log = run.log.clone();
        edit(&mut log);
        fault(&run, &log)
    };
    let length = run.log.len() as u64;
    assert_eq!(edited(&|_| ()), None);
    assert_eq!(edited(&|log| log[3]["added"] = json!(1)), Some(("event_changed", 3)));
    assert_eq!(edited(&|log| log[3] = json!("text")), Some(("event_changed", 3)));
    assert_eq!(edited(&|log| drop(log.remove(3))), Some(("event_missing", 3)));
    assert_eq!(edited(&|log| drop(log.remove(0))), Some(("event_missing", 0)));
    assert_eq!(edited(&|log| log.swap(3, 4)), Some(("event_reordered", 3)));
    assert_eq!(edited(&|log| log.insert(4, log[3].clone())), Some(("event_reordered", 4)));
    assert_eq!(edited(&|log| drop(log.pop())), Some(("log_cut_off", length - 1)));
    assert_eq!(
        edited(&|log| log.last_mut().unwrap()["data"]["evidence"]["hash"] = json!("x")),
        Some(("event_changed", length - 1))
    );
}

#[test]
fn every_field_of_every_event_is_covered() {
    let run = sample(2);
    for index in (0..run.log.len()).step_by(5) {
        for key in run.log[index].as_object().unwrap().keys() {
            let mut log = run.log[..=index].to_vec();
            log[index][key] = json!("changed");
            assert_eq!(fault(&run, &log), Some(("event_changed", index as u64)), "{key}");
        }
    }
}

#[test]
fn a_sound_log_of_another_run_does_not_fit() {
    let (mut one, mut other) = (Run::new(json!({})), Run::new(json!({})));
    one.record(&json!({"tool": "a"}), &json!({}));
    other.record(&json!({"tool": "b"}), &json!({}));
    assert_eq!(fault(&one, &other.log), Some(("state_mismatch", 0)));
    let unanchored = verify_events(&one.policy, None, &other.log).unwrap();
    assert!(unanchored.ok && !unanchored.anchored);
}

#[test]
fn evidence_of_a_damaged_state_does_not_break_the_chain() {
    let mut run = sample(1);
    let sound = run.state.replace(b"damaged".to_vec());
    run.decide(&json!({"tool": "t"}));
    run.state = sound;
    run.record(&json!({"tool": "t"}), &json!({}));
    assert_eq!(fault(&run, &run.log), None);
}

#[test]
fn events_are_filtered_by_mission_work_package_and_type() {
    let mut run = Run::new(json!({"allowTools": ["t"]}));
    run.record(&json!({"tool": "t"}), &json!({}));
    run.record(&json!({"tool": "t", "scope": {"mission": "m", "workPackage": "w"}}), &json!({}));
    run.decide(&json!({"tool": "u", "scope": {"mission": "m"}}));
    let found = |filter| filter_events(&run.log, &EventFilter::from_value(filter).unwrap());
    assert_eq!(found(json!({})), [0, 1, 2]);
    assert_eq!(found(json!({"mission": "default"})), [0]);
    assert_eq!(found(json!({"mission": "m", "type": "refusal"})), [2]);
    assert_eq!(found(json!({"workPackage": "w"})), [1]);
    assert!(found(json!({"mission": "M"})).is_empty());
}
