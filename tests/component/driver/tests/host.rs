//! The Rust host under its limits, and what the component asks of any host.

use std::sync::LazyLock;

use curbline_wasmtime_host::calls::Content;
use curbline_wasmtime_host::verdicts::{Effect, Verdict};
use curbline_wasmtime_host::{Guard, Limits, call, compile, exited};
use serde_json::json;
use wasmtime::component::Component;

static COMPONENT: LazyLock<Component> =
    LazyLock::new(|| compile("../../../pkg/generated/component.wasm").unwrap());

/// A run that already has a state.
fn guard(limits: Limits) -> Guard {
    let mut guard = Guard::new(&COMPONENT, r#"{"allowTools": ["bash"]}"#, limits).unwrap();
    guard.record(&call("bash", r#"{"command": "ls"}"#), &exited(0, "a.txt")).unwrap();
    guard
}

/// `step` passes under the default limits. Under `limits` it is refused, and the run goes on.
fn assert_refused_and_recovers(limits: Limits, cause: &str, step: impl Fn(&mut Guard) -> Verdict) {
    assert_eq!(step(&mut guard(Limits::default())).effect, Effect::Allow);

    let mut guard = guard(limits);
    let before = guard.state.clone();
    let verdict = step(&mut guard);
    assert_eq!(
        (verdict.effect, verdict.allow, &*verdict.code),
        (Effect::Refuse, false, "guard_trapped")
    );
    assert!(verdict.reason.contains(cause), "{}", verdict.reason);
    assert_eq!(guard.state, before);
    assert_eq!(guard.decide(&call("bash", r#"{"command": "pwd"}"#)).unwrap().effect, Effect::Allow);
    assert_eq!(guard.decide(&call("other", "{}")).unwrap().effect, Effect::Refuse);
}

#[test]
fn the_component_imports_nothing() {
    let world = COMPONENT.component_type();
    let imports: Vec<_> = world.imports(COMPONENT.engine()).map(|(name, _)| name).collect();
    assert_eq!(imports, [""; 0]);
}

#[test]
fn running_out_of_fuel_is_a_refusal() {
    let long = call("bash", &json!({ "items": Vec::from_iter(0..100_000) }).to_string());
    let limits = Limits { fuel: 2_000_000, ..Limits::default() };
    assert_refused_and_recovers(limits, "fuel", |guard| guard.decide(&long).unwrap());
}

#[test]
fn running_out_of_memory_is_a_refusal() {
    let large = exited(0, &"line\n".repeat(1_000_000));
    let limits = Limits { memory_bytes: 4 << 20, ..Limits::default() };
    assert_refused_and_recovers(limits, "memory", |guard| {
        let (verdict, output) = guard.record(&call("bash", "{}"), &large).unwrap();
        assert_eq!(output.contains("line\n"), verdict.allow);
        verdict
    });
}

#[test]
fn the_default_limits_hold_inputs_at_the_engines_limits() {
    let mut guard = guard(Limits::default());
    // Small objects take the most memory for each byte of JSON.
    let wide = |objects| call("bash", &json!(vec![json!({ "a": 1 }); objects]).to_string());
    assert_eq!(guard.decide(&wide(50_000)).unwrap().effect, Effect::Allow);
    assert_eq!(guard.decide(&wide(500_000)).unwrap().code, "args_too_large");
    let command = "echo some words; ".repeat(240_000);
    let long = call("bash", &json!({ "command": command }).to_string());
    assert_ne!(guard.decide(&long).unwrap().code, "guard_trapped");
    let output = "error: 12 items failed at 10:30:00\n".repeat(240_000);
    assert_ne!(guard.record(&long, &exited(1, &output)).unwrap().0.code, "guard_trapped");
}

#[test]
fn many_calls_fit_in_a_small_memory() {
    let mut guard = guard(Limits { memory_bytes: 4 << 20, ..Limits::default() });
    let filler = "x".repeat(2_000);
    for lap in 0..5_000 {
        let good = call("bash", &json!({ "lap": lap, "filler": filler }).to_string());
        assert_ne!(guard.decide(&good).unwrap().code, "guard_trapped");
        assert_ne!(guard.record(&good, &exited(0, &filler)).unwrap().0.code, "guard_trapped");
        assert_eq!(guard.decide(&call("bash", &filler)).unwrap_err().code, "invalid_json");
    }
}

#[test]
fn deep_arguments_are_refused_and_deep_output_is_recorded() {
    let mut guard = guard(Limits::default());
    let deep = "[".repeat(10_000) + &"]".repeat(10_000);
    let verdict = guard.decide(&call("bash", &deep)).unwrap();
    assert_eq!(verdict.effect, Effect::Refuse);
    assert_ne!(verdict.code, "guard_trapped");

    let mut result = exited(0, "");
    result.output = Some(Content::Json(deep));
    let (verdict, output) = guard.record(&call("bash", "{}"), &result).unwrap();
    assert_eq!((verdict.effect, &output[..3]), (Effect::Allow, "[[["));

    result.output = Some(Content::Json("[1,".into()));
    assert_eq!(guard.record(&call("bash", "{}"), &result).unwrap_err().code, "invalid_json");
}
