//! Runs the scenarios in `tests/scenarios/` on the crate, and writes the transcript that the other
//! hosts replay. `SCENARIO=text` runs only those whose file or name holds that text.

mod support;

use std::collections::BTreeSet;
use std::path::Path;

use curbline::{Error, Policy};
use serde_json::{Value, json};

use support::Session;

const EFFECTS: [&str; 5] = ["allow", "warn", "ask", "refuse", "halt"];

fn rank(verdict: &Value) -> usize {
    EFFECTS.iter().position(|effect| verdict["effect"] == *effect).unwrap()
}

/// Where `actual` departs from the part of it that `expected` describes.
fn mismatch(expected: &Value, actual: &Value, path: &str) -> Option<String> {
    let fits = match (expected, actual) {
        (Value::Object(keys), Value::Object(_)) => {
            return keys
                .iter()
                .find_map(|(key, part)| mismatch(part, &actual[key], &format!("{path}.{key}")));
        }
        (Value::Array(parts), Value::Array(items)) if parts.len() == items.len() => {
            return (0..parts.len())
                .find_map(|at| mismatch(&parts[at], &items[at], &format!("{path}[{at}]")));
        }
        (Value::String(part), Value::String(text)) if part.starts_with('~') => {
            text.contains(&part[1..])
        }
        (Value::String(part), Value::String(text)) if part.starts_with("!~") => {
            !text.contains(&part[2..])
        }
        _ => expected == actual,
    };
    (!fits).then(|| format!("{path}: expected {expected}, got {actual:.600}"))
}

/// Fills in `{i}` and `{uuid}`, but leaves the steps of an inner `repeat` to it.
fn fill(value: &Value, lap: u64, ids: &mut fastrand::Rng) -> Value {
    match value {
        Value::String(text) => {
            if let Some(sum) = text.strip_prefix("{i*").and_then(|rest| rest.strip_suffix('}')) {
                let (factor, offset) = sum.split_once('+').unwrap_or((sum, "0"));
                if let (Ok(factor), Ok(offset)) = (factor.parse::<i64>(), offset.parse::<i64>()) {
                    return json!(lap as i64 * factor + offset);
                }
            }
            let hex = format!("{:032x}", ids.u128(..));
            let uuid = [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-");
            json!(text.replace("{i}", &lap.to_string()).replace("{uuid}", &uuid))
        }
        Value::Array(items) => items.iter().map(|item| fill(item, lap, ids)).collect(),
        Value::Object(keys) if !keys.contains_key("repeat") => {
            keys.iter().map(|(key, item)| (key.clone(), fill(item, lap, ids))).collect()
        }
        other => other.clone(),
    }
}

struct Player {
    source: Value,
    session: Session,
    ids: fastrand::Rng,
    ops: Vec<Value>,
    verdicts: Vec<Value>,
}

impl Player {
    fn set_policy(&mut self, source: &Value) -> Result<(), Error> {
        self.session.policy = Policy::from_value(source.clone())?;
        self.source = source.clone();
        Ok(())
    }

    fn op(&mut self, mut op: Value) -> Value {
        let mut outcome = self.session.apply(&op);
        if let Some(state) = self.session.state.as_ref().filter(|_| outcome["events"].is_array()) {
            outcome["state"] =
                state.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into();
        }
        (op["policy"], op["outcome"]) = (self.source.clone(), outcome.clone());
        self.ops.push(op);
        outcome
    }

    fn run(&mut self, call: &Value, result: &Value) -> Value {
        let before = self.op(json!({"op": "decide", "call": call}));
        if before["verdict"]["allow"] != true {
            return before;
        }
        let mut after = self.op(json!({"op": "record", "call": call, "result": result}));
        if after["error"].is_null() && rank(&before["verdict"]) > rank(&after["verdict"]) {
            after["verdict"] = before["verdict"].clone();
        }
        after
    }

    fn repeat(&mut self, step: &Value) -> Result<Value, String> {
        let first = self.verdicts.len();
        for lap in 1..=step["repeat"].as_u64().unwrap() {
            let steps = fill(&step["steps"], lap, &mut self.ids);
            self.play(&steps).map_err(|fault| format!("lap {lap}, {fault}"))?;
        }
        let effects: String = self.verdicts[first..]
            .iter()
            .map(|verdict| char::from(b"aw?rh"[rank(verdict)]))
            .collect();
        let banned = step["never"].as_array().into_iter().flatten();
        match banned
            .flat_map(|effect| self.verdicts[first..].iter().find(|it| it["effect"] == *effect))
            .next()
        {
            Some(verdict) => Err(format!("the effects were {effects}, with {verdict}")),
            None => Ok(json!({"effects": effects})),
        }
    }

    fn step(&mut self, step: &Value) -> Result<(), String> {
        const ACTIONS: [&str; 9] =
            ["decide", "record", "run", "turn", "stop", "control", "inspect", "policy", "repeat"];
        const OTHERS: [&str; 8] =
            ["result", "steps", "expect", "output", "events", "error", "effects", "never"];
        let keys = step.as_object().unwrap();
        if let Some(key) =
            keys.keys().find(|key| !ACTIONS.iter().chain(&OTHERS).any(|known| known == key))
        {
            return Err(format!("unknown key `{key}`"));
        }
        let action =
            *ACTIONS.iter().find(|action| keys.contains_key(**action)).ok_or("no action")?;
        let input = &step[action];
        let outcome = match action {
            "decide" => self.op(json!({"op": "decide", "call": input})),
            "record" => self.op(json!({"op": "record", "call": input, "result": step["result"]})),
            "run" => self.run(input, &step["result"]),
            "turn" => self.op(json!({"op": "recordTurn", "turn": input})),
            "stop" => self.op(json!({"op": "checkStop", "payload": input})),
            "control" => self.op(json!({"op": "control", "command": input})),
            "inspect" => self.op(json!({"op": "inspect"})),
            "policy" => json!({"error": self.set_policy(input).err().map(|error| error.code())}),
            _ => self.repeat(step)?,
        };
        self.verdicts.extend(outcome.get("verdict").cloned());
        let types: Value = outcome["events"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|it| it["type"].clone())
            .collect();
        let checks = [
            ("expect", &outcome["verdict"]),
            ("output", &outcome["output"]),
            ("events", &types),
            ("inspect", &outcome["inspection"]),
            ("effects", &outcome["effects"]),
        ];
        let fault = mismatch(&step["error"], &outcome["error"], "error").or_else(|| {
            checks.iter().find_map(|(key, actual)| mismatch(step.get(key)?, actual, key))
        });
        fault.map_or(Ok(()), |fault| Err(format!("{fault}\n    verdict: {}", outcome["verdict"])))
    }

    fn play(&mut self, steps: &Value) -> Result<(), String> {
        let mut steps = steps.as_array().unwrap().iter().zip(1..);
        steps.try_for_each(|(step, number)| {
            self.step(step).map_err(|fault| format!("step {number}: {fault}"))
        })
    }
}

/// Every scenario, with its file in its name.
fn scenarios() -> Vec<Value> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scenarios");
    let files: BTreeSet<_> =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    let mut all = Vec::new();
    for file in files.iter().filter(|file| file.extension().is_some_and(|it| it == "json")) {
        let text = std::fs::read_to_string(file).unwrap();
        let list: Vec<Value> =
            serde_json::from_str(&text).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        for mut scenario in list {
            let topic = file.file_stem().unwrap().display();
            scenario["name"] = format!("{topic}: {}", scenario["name"].as_str().unwrap()).into();
            all.push(scenario);
        }
    }
    all.extend(team_example());
    all
}

/// The cases that `curbline test` runs on the example, so that every host gives their verdicts.
fn team_example() -> impl Iterator<Item = Value> {
    let policy: Value = include_str!("../examples/team/policy.json").parse().unwrap();
    include_str!("../examples/team/cases.jsonl").lines().map(move |line| {
        let case: Value = line.parse().unwrap();
        let step = |step: &Value| {
            let mut call = step["call"].clone();
            (call["cwd"], call["home"]) = ("/project".into(), "/home/user".into());
            json!({"decide": call, "expect": step["expect"]})
        };
        let steps: Value = case["steps"].as_array().unwrap().iter().map(step).collect();
        let name = format!("team: {}", case["name"].as_str().unwrap());
        json!({"name": name, "policy": policy, "steps": steps})
    })
}

#[test]
fn every_scenario_holds() {
    let only = std::env::var("SCENARIO").unwrap_or_default();
    let (mut transcript, mut faults) = (Vec::new(), Vec::new());
    for scenario in scenarios() {
        let name = scenario["name"].as_str().unwrap();
        if !name.contains(&only) {
            continue;
        }
        let (session, ids) = (Session::new(Policy::default()), fastrand::Rng::with_seed(1));
        let mut player = Player { source: json!({}), session, ids, ops: vec![], verdicts: vec![] };
        let loaded = scenario.get("policy").map_or(Ok(()), |source| player.set_policy(source));
        if let Err(fault) =
            loaded.map_err(|error| error.to_string()).and_then(|()| player.play(&scenario["steps"]))
        {
            faults.push(format!("{name}\n    {fault}"));
        }
        transcript.push(json!({"name": name, "ops": player.ops}));
    }
    assert!(!transcript.is_empty(), "no scenario ran");
    if only.is_empty() {
        std::fs::write(
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("transcript.json"),
            json!(transcript).to_string(),
        )
        .unwrap();
    }
    assert!(
        faults.is_empty(),
        "{} of {} scenarios failed:\n{}",
        faults.len(),
        transcript.len(),
        faults.join("\n")
    );
}
