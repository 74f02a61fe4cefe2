//! The transcript's ops on the native crate.

use curbline::{Call, Command, Error, Outcome, Policy, ToolResult, Turn};
use serde_json::{Value, json};
use wasmtime::Result;

use crate::values::{from_hex, to_hex};

pub fn answer(op: &Value) -> Result<Value> {
    let state = op["state"].as_str().map(from_hex).transpose()?;
    Ok(apply(op, state.as_deref()).unwrap_or_else(|error| json!({ "error": error.code() })))
}

fn apply(op: &Value, state: Option<&[u8]>) -> Result<Value, Error> {
    let policy = match &op["policy"] {
        Value::Null => Policy::default(),
        source => Policy::from_value(source.clone())?,
    };
    let call = || Call::from_value(op["call"].clone());
    let outcome = |Outcome { verdict, state, events, .. }| json!({ "verdict": verdict, "state": to_hex(&state), "events": events });
    Ok(match op["op"].as_str() {
        Some("decide") => outcome(curbline::decide(&policy, state, &call()?)?),
        Some("checkStop") => {
            outcome(curbline::check_stop(&policy, state, &op["payload"].clone().into())?)
        }
        Some("recordTurn") => {
            outcome(curbline::record_turn(&policy, state, &Turn::from_value(op["turn"].clone())?)?)
        }
        Some("record") => {
            let (call, result) = (call()?, ToolResult::from_value(op["result"].clone())?);
            let done = curbline::record(&policy, state, &call, &result)?;
            let mut outcome = json!({
                "verdict": done.verdict, "state": to_hex(&done.state), "events": done.events,
                "output": done.output,
            });
            if done.clipped {
                outcome["clipped"] = true.into();
            }
            outcome
        }
        Some("control") => {
            let done =
                curbline::control(&policy, state, &Command::from_value(op["command"].clone())?)?;
            json!({ "state": to_hex(&done.state), "events": done.events })
        }
        Some("inspect") => json!({ "inspection": curbline::inspect(&policy, state)? }),
        _ => panic!("unknown op {}", op["op"]),
    })
}
