//! The vectors of call hashes, delta hashes, strategy fingerprints and the vocabulary.

use serde_json::{Value, json};

use super::compare::misread;
use super::{Line, Suite};
use crate::input::read;
use crate::{Call, Exposure, Policy, Status, Strategy, ToolKind, ToolOrigin};

#[test]
fn call_hash() {
    let policy = Policy::default();
    let suite = Suite {
        file: "call_hash",
        mistakes: &[
            ("the tool is left out", &misread("/tool_name", json!("one"))),
            ("the arguments are left out", &misread("/arguments", json!({}))),
        ],
        ..Suite::default()
    };
    suite.compare_distinctions(
        |line| &line["expected"],
        |line| {
            let call =
                Call::new(line["input"]["tool_name"].as_str()?, line["input"]["arguments"].clone());
            Some(policy.settings.facts(&call).identity().0)
        },
    );
}

/// `changed_files` and `updated_files` as one list, or `None` when either is of the wrong type.
pub(super) fn changed_files(payload: &Value) -> Option<Vec<String>> {
    let list = |key: &str| serde_json::from_value::<Option<Vec<String>>>(payload[key].clone()).ok();
    Some(list("changed_files")?.into_iter().chain(list("updated_files")?).flatten().collect())
}

#[test]
fn delta_hash() {
    let suite = Suite {
        file: "delta_hash",
        mistakes: &[("updated files are left out", &misread("/payload/updated_files", json!([])))],
        ..Suite::default()
    };
    suite.compare_distinctions(
        |line| &line["expected"],
        |line| Some(crate::rules::retries::files_hash(&changed_files(&line["input"]["payload"])?)),
    );
}

#[test]
fn strategy_fingerprint() {
    let suite = Suite {
        file: "strategy_fingerprint",
        explains: &[("S26", "equals")],
        mistakes: &[
            ("the files are left out", &misread("/target_files", json!([]))),
            ("the component is left out", &misread("/target_component", json!("one"))),
        ],
        ..Suite::default()
    };
    suite.compare_distinctions(
        |line| &line["expected"]["hash"],
        |line| {
            let input = &line["input"];
            // The reference has two fields for the kind of action, and fills both from one when it records.
            let class =
                json!([input["operation_type"], input["actions_class"].as_str().unwrap_or("")])
                    .to_string();
            let strategy = json!({
                "label": input["normalized_strategy"], "actionsClass": class,
                "targetFiles": input["target_files"], "intendedChange": input["intended_change"],
            });
            let strategy: Strategy = read(strategy, "").ok()?;
            Some(crate::rules::ladder::strategy_hash(&strategy, input["target_component"].as_str()))
        },
    );
}

#[test]
fn vocabulary() {
    // An unknown value's help lists all the known ones, in order.
    fn listed<T: crate::input::Read + Default + std::fmt::Debug>() -> String {
        read::<T>(json!("?".repeat(40)), "").unwrap_err().problems()[0].help.clone().unwrap()
    }
    let suite = Suite {
        file: "vocabulary",
        mistakes: &[("one list has the values of another", &misread("/enum", json!("ToolKind")))],
        ..Suite::default()
    };
    suite.compare(|line| {
        let help = match line["input"]["enum"].as_str().unwrap() {
            "ToolKind" => listed::<ToolKind>(),
            "ToolOrigin" => listed::<ToolOrigin>(),
            "ToolCallStatus" => listed::<Status>(),
            "InspectionToolExposure" => listed::<Exposure>(),
            other => panic!("no translation for {other}"),
        };
        let ours: Value = help.split('`').skip(1).step_by(2).collect();
        Line::of(&json!({"values": ours}), &json!({"values": line["expected"]}))
    });
}
