//! Digests of every verdict, output and event, for the scenarios and the shared runs.
//!
//! A change that only moves code leaves them alone. One that corrects a result changes some, and
//! its commit says which and why. `cargo xtask test digests` compares them, after the scenarios
//! have written their transcript, and with `UPDATE_SNAPSHOTS=1` it writes them anew.

mod support;

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::Path;

use curbline::Policy;
use serde_json::{Value, json};
use xxhash_rust::xxh64::xxh64;

use support::{Session, shared_runs};

/// A running hash for each group of runs.
#[derive(Default)]
struct Digests(BTreeMap<String, u64>);

impl Digests {
    fn add(&mut self, group: String, outcomes: &[Value]) {
        let digest = self.0.entry(group).or_default();
        *digest = xxh64(json!(outcomes).to_string().as_bytes(), *digest);
    }

    fn compare(&self, name: &str) {
        let mut lines = String::new();
        self.0.iter().for_each(|(group, hash)| writeln!(lines, "{hash:016x} {group}").unwrap());
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snapshots").join(name);
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            std::fs::write(&file, &lines).unwrap();
        }
        let pinned = std::fs::read_to_string(file).unwrap();
        let changed: Vec<&str> = lines.lines().filter(|line| !pinned.contains(line)).collect();
        assert!(lines == pinned, "these results have changed:\n{}", changed.join("\n"));
    }
}

#[test]
#[ignore = "run by `cargo xtask test digests`"]
fn scenarios_give_the_pinned_results() {
    let text = std::fs::read(Path::new(env!("CARGO_TARGET_TMPDIR")).join("transcript.json"));
    let transcript: Vec<Value> = serde_json::from_slice(&text.unwrap()).unwrap();
    let mut digests = Digests::default();
    for scenario in &transcript {
        let topic = scenario["name"].as_str().unwrap().split(':').next().unwrap();
        for preset in ["default", "strict"] {
            let (mut session, mut source) = (Session::new(Policy::default()), &Value::Null);
            let mut outcomes = Vec::new();
            for op in scenario["ops"].as_array().unwrap().iter().filter(|op| op["op"] != "inspect")
            {
                if *source != op["policy"] {
                    source = &op["policy"];
                    let mut policy = source.clone();
                    policy.as_object_mut().unwrap().entry("preset").or_insert(preset.into());
                    session.policy = Policy::from_value(policy).unwrap();
                }
                outcomes.push(session.apply(op));
            }
            digests.add(format!("{topic} {preset}"), &outcomes);
        }
    }
    digests.compare("scenario-digests.txt");
}

#[test]
#[ignore = "run by `cargo xtask test digests`"]
fn shared_runs_give_the_pinned_results() {
    let Some(runs) = shared_runs("runs") else { return };
    let mut digests = Digests::default();
    for preset in ["default", "strict"] {
        let policy = Policy::from_value(json!({"preset": preset})).unwrap();
        for run in &runs {
            let mut session = Session::new(policy.clone());
            let steps = run["steps"].as_array().unwrap();
            let outcomes: Vec<Value> = steps.iter().flat_map(|step| session.replay(step)).collect();
            digests.add(format!("{} {preset}", run["source"].as_str().unwrap()), &outcomes);
        }
    }
    digests.compare("run-digests.txt");
}
