//! A policy's problems are all reported at load, each with its place.

use curbline::{Exposure, Policy, inspection_tools, run_inspection_tool};
use serde_json::{Value, json};

use crate::run::Run;

#[test]
fn a_faulty_requirement_is_named_by_its_place() {
    let require = json!([[], {"when": "**/*.rs"}, {"check": "a", "wen": []}, 3, "a && b"]);
    let error = Policy::from_value(json!({"stop": {"require": require, "weakenedTests": true}}));
    let error = error.unwrap_err();
    let found: Vec<_> =
        error.problems().iter().map(|it| (it.code, it.path.as_deref().unwrap())).collect();
    assert_eq!(
        found,
        [
            ("invalid_rule", "stop.require[0]"),
            ("missing_field", "stop.require[1].check"),
            ("unknown_field", "stop.require[2].wen"),
            ("invalid_type", "stop.require[3]"),
            ("invalid_command_rule", "stop.require[4]"),
            ("invalid_type", "stop.weakenedTests"),
        ]
    );
    assert!(Policy::from_value(json!({"stop": {"require": vec!["a"; 65]}})).is_err());
}

#[test]
fn all_problems_come_together() {
    let error = Policy::from_value(json!({
        "alowTools": ["bash"],
        "budget": {"tokens": -1, "perTool": {"read": "many"}},
        "loops": true,
        "preset": "strikt",
        "refusePatterns": ["(", {"pattern": "a", "mustMatch": ["b"], "mustNotMatch": ["a"]}, {}],
        "tools": {"search": {"read_only": true}},
        "version": 2,
    }))
    .unwrap_err();
    let found: Vec<_> =
        error.problems().iter().map(|it| (it.code, it.path.as_deref().unwrap())).collect();
    assert_eq!(
        found,
        [
            ("unknown_field", "alowTools"),
            ("invalid_type", "budget.perTool.read"),
            ("out_of_range", "budget.tokens"),
            ("invalid_type", "loops"),
            ("unknown_value", "preset"),
            ("invalid_pattern", "refusePatterns[0]"),
            ("example_failed", "refusePatterns[1].mustMatch[0]"),
            ("example_failed", "refusePatterns[1].mustNotMatch[0]"),
            ("missing_field", "refusePatterns[2].pattern"),
            ("unknown_field", "tools.search.read_only"),
            ("unknown_value", "version"),
        ]
    );
    let text = error.to_string();
    for line in [
        "alowTools: unknown field `alowTools` (did you mean `allowTools`?)",
        "preset: unknown value `strikt` (did you mean `strict`?)",
        "refusePatterns[0]: the pattern `(` does not compile: unclosed group",
        "(did you mean `readOnly`?)",
    ] {
        assert!(text.contains(line), "{line} is not in:\n{text}");
    }
}

#[test]
fn comments_trailing_commas_and_a_byte_order_mark_are_read() {
    let text = "\u{feff}{ // tools\r\n \"$schema\": \"x\", \"allowTools\": [\"a//b\", /* c */ \"d,]\\\"\",], }";
    let mut run = Run::on(Policy::from_json(text).unwrap());
    for (tool, allow) in [("a//b", true), ("d,]\"", true), ("c", false)] {
        assert_eq!(run.decide(&json!({"tool": tool})).allow, allow);
    }
    for broken in ["", "[,]", "{} /* open", "{\"mode\": }"] {
        assert_eq!(Policy::from_json(broken).unwrap_err().code(), "invalid_json", "{broken}");
    }
    assert!(
        Policy::from_json("{ /* one\n two */\n \"mode\" 1 }")
            .unwrap_err()
            .to_string()
            .contains("line 3")
    );
}

#[test]
fn a_key_that_is_given_twice_is_an_error() {
    let error =
        Policy::from_json(r#"{"refuseCommands": ["sudo"], "tools": {}, "refuseCommands": []}"#)
            .unwrap_err();
    assert!(error.to_string().contains("`refuseCommands` is given twice"), "{error}");
}

#[test]
fn a_policy_past_a_limit_is_an_error() {
    let patterns: Vec<String> = (0..2000).map(|index| format!("a{index}")).collect();
    for (policy, code) in [
        (json!({"allowTools": ["x".repeat(2_600_000)]}), "too_large"),
        (json!({"refusePatterns": ["x".repeat(41_000)]}), "too_large"),
        (json!({"refusePatterns": patterns}), "too_large"),
        (json!({"refusePatterns": ["(\\w{100}){100}"]}), "invalid_pattern"),
    ] {
        assert_eq!(Policy::from_json(&policy.to_string()).unwrap_err().code(), code);
    }
}

#[test]
fn the_inspection_tools_answer_from_the_state() {
    let mut run = Run::new(json!({"budget": {"tokens": 100}}));
    run.record(&json!({"tool": "a"}), &json!({"error": "no luck"}));
    run.record(&json!({"tool": "b"}), &json!({"output": "12345678"}));
    let ask = |name: &str, args| {
        run_inspection_tool(&run.policy, run.state.as_deref(), name, args)
            .map(|text| text.parse::<Value>().unwrap())
    };
    let [status, stats, errors] = inspection_tools(Exposure::Always).try_into().unwrap();
    assert_eq!(
        (status.defer_loading, &stats.input_schema["properties"]["tool"]["type"]),
        (false, &json!("string"))
    );
    assert_eq!(
        ask(status.name, json!({})).unwrap()["budgets"]["tokens"],
        json!({"used": 3, "limit": 100})
    );
    assert_eq!(ask(stats.name, json!({"tool": "b"})).unwrap()[0]["completed"], 1);
    assert_eq!(ask(errors.name, Value::Null).unwrap()[0]["excerpt"], "no luck");
    assert_eq!(ask("curbline_stat", json!({})).unwrap_err().code(), "unknown_tool");
}
