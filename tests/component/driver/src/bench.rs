//! The cost of a step on the native crate and in the component, with the state passed in and out.
//!
//! Inputs are built before the clock starts, in each host's own form: parsed arguments for the
//! crate, JSON text for the component. Every step is recorded, whatever its verdict.

use std::hint::black_box;
use std::io;
use std::time::{Duration, Instant};

use curbline::{Call, Policy, Status, ToolResult};
use curbline_wasmtime_host::{self as host, bindings, calls};
use serde_json::{Value, json};
use wasmtime::component::{Component, Linker};
use wasmtime::{Config, Engine, Result, Store, ensure};

/// The figures are those of the median round.
const ROUNDS: usize = 5;

type Runs<C, R> = Vec<Vec<(C, R)>>;
type State = Option<Vec<u8>>;

pub fn run(path: &str, source: &str) -> Result<()> {
    let runs = read_runs()?;
    let steps: usize = runs.iter().map(Vec::len).sum();
    ensure!(steps > 0, "standard input holds no steps");

    let policy = Policy::from_json(source)?;
    let (native, expected) = measure(&runs, |state, call, result| {
        let state = state.as_deref();
        Ok(match result {
            None => black_box(curbline::decide(&policy, state, call)?).state,
            Some(result) => black_box(curbline::record(&policy, state, call, result)?).state,
        })
    })?;

    let typed: Runs<_, _> = runs.iter().map(|run| run.iter().map(to_wit).collect()).collect();
    let component = |fuel: bool| {
        let engine = Engine::new(Config::new().consume_fuel(fuel))?;
        let mut store = Store::new(&engine, ());
        if fuel {
            store.set_fuel(u64::MAX)?;
        }
        let compiled = Component::from_file(&engine, path)?;
        let world = bindings::Guard::instantiate(&mut store, &compiled, &Linker::new(&engine))?;
        let exports = world.curbline_guard_engine();
        let policy = exports.policy().call_load(&mut store, Some(&source.to_owned()))??;
        let (figures, states) = measure(&typed, |state, call, result| {
            let state = state.as_ref();
            Ok(match result {
                None => exports.call_decide(&mut store, policy, state, call)??.state,
                Some(result) => {
                    exports.call_record(&mut store, policy, state, call, result)??.state
                }
            })
        })?;
        ensure!(
            states == expected,
            "the states differ: is the component stale, or a field not passed?"
        );
        Ok(figures)
    };
    let (component, with_fuel) = (component(false)?, component(true)?);
    println!(
        "{}",
        json!({ "steps": steps, "native": native, "component": component, "componentWithFuel": with_fuel })
    );
    Ok(())
}

fn read_runs() -> Result<Runs<Call, ToolResult>> {
    let read_step = |step: &Value| -> Result<_> {
        Ok((
            Call::from_value(step["call"].clone())?,
            ToolResult::from_value(step["result"].clone())?,
        ))
    };
    let read_run = |line: io::Result<String>| -> Result<_> {
        let run: Value = serde_json::from_str(&line?)?;
        run["steps"].as_array().into_iter().flatten().map(read_step).collect()
    };
    io::stdin().lines().map(read_run).collect()
}

/// The mean times, and each run's last state. `step` decides without a result, and records with one.
fn measure<C, R>(
    runs: &Runs<C, R>,
    mut step: impl FnMut(&State, &C, Option<&R>) -> Result<Vec<u8>>,
) -> Result<(Value, Vec<State>)> {
    let (mut rounds, mut states) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let (mut both, mut decide) = (Duration::ZERO, Duration::ZERO);
        states.clear();
        for run in runs {
            let mut state = None;
            for (call, result) in run {
                let start = Instant::now();
                state = Some(step(&state, call, None)?);
                decide += start.elapsed();
                state = Some(step(&state, call, Some(result))?);
                both += start.elapsed();
            }
            states.push(state);
        }
        rounds.push((both, decide));
    }
    rounds.sort();
    let (both, decide) = rounds[ROUNDS / 2];
    let steps: usize = runs.iter().map(Vec::len).sum();
    let mean = |total: Duration| (total.as_secs_f64() * 1e8 / steps as f64).round() / 100.0;
    Ok((json!({ "decideUs": mean(decide), "decideAndRecordUs": mean(both) }), states))
}

/// The fields that logs of real runs have.
fn to_wit((call, result): &(Call, ToolResult)) -> (calls::Call, calls::ToolResult) {
    let content = |value: &Value| match value {
        Value::Null => None,
        Value::String(text) => Some(calls::Content::Text(text.clone())),
        _ => Some(calls::Content::Json(value.to_string())),
    };
    let call = calls::Call {
        id: call.id.clone(),
        turn: call.turn,
        now_ms: call.now_ms,
        agent: call.agent.clone(),
        ..host::call(&call.tool, &call.args.value().to_string())
    };
    let result = calls::ToolResult {
        status: result.status.map(|status| match status {
            Status::Completed => calls::Status::Completed,
            Status::Failed => calls::Status::Failed,
            Status::Cancelled => calls::Status::Cancelled,
            Status::Rejected => calls::Status::Rejected,
        }),
        output: content(&result.output),
        error: content(&result.error),
        exit_code: result.exit_code,
        duration_ms: result.duration_ms,
        ..host::exited(0, "")
    };
    (call, result)
}
