//! Replies, as plain JavaScript values.

use js_sys::{JSON, Uint8Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use super::fault;
use crate::error::{Error, Problem};
use crate::{Event, Verdict};

#[wasm_bindgen]
extern "C" {
    /// The reply to an operation that may change the state.
    pub(super) type Step;

    #[wasm_bindgen(method, setter)]
    fn set_state(this: &Step, state: Uint8Array);

    #[wasm_bindgen(method, setter)]
    pub(super) fn set_output(this: &Step, output: &str);
}

/// `{ verdict, events }`, and `state` unless it is as it was.
pub(super) fn step(
    verdict: Option<&Verdict>,
    events: &[Event],
    before: Option<&[u8]>,
    after: &[u8],
) -> Result<Step, Error> {
    #[derive(Serialize)]
    struct Body<'a> {
        verdict: Option<&'a Verdict>,
        events: &'a [Event],
    }
    let text = serde_json::to_string(&Body { verdict, events }).ok();
    let step: Step =
        text.and_then(|text| JSON::parse(&text).ok()).ok_or_else(unwritable)?.unchecked_into();
    if before != Some(after) {
        step.set_state(Uint8Array::new_from_slice(after));
    }
    Ok(step)
}

pub(super) fn plain(value: &impl Serialize) -> Result<JsValue, Error> {
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).map_err(|_| unwritable())
}

pub(super) fn problems(error: &Error) -> JsValue {
    #[derive(Serialize)]
    struct Mistake<'a> {
        problems: &'a [Problem],
    }
    plain(&Mistake { problems: error.problems() }).unwrap_or(JsValue::UNDEFINED)
}

fn unwritable() -> Error {
    fault("the reply has no form in JavaScript")
}
