//! Replies, as plain JavaScript values.

use js_sys::{Object, Uint8Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use super::{fault, routine, tape};
use crate::base::error::{Error, Problem};
use crate::{Event, Outcome, Verdict};

#[wasm_bindgen]
extern "C" {
    /// Where an export leaves its reply. No export may return a JavaScript value: V8 in Node 20
    /// inlines such a call, and aborts the process if the caller is deoptimised while it runs.
    pub type Mailbox;

    #[wasm_bindgen(method, setter)]
    pub(super) fn set_reply(this: &Mailbox, reply: &JsValue);

    /// The reply to an operation that may change the state.
    pub(super) type Step;

    #[wasm_bindgen(method, setter)]
    fn set_tape(this: &Step, tape: &str);

    #[wasm_bindgen(method, setter)]
    fn set_state(this: &Step, state: Uint8Array);

    #[wasm_bindgen(method, setter)]
    pub(super) fn set_output(this: &Step, output: &str);

    #[wasm_bindgen(method, setter)]
    pub(super) fn set_clipped(this: &Step, clipped: bool);
}

/// As [`step`], but only the number of a routine verdict when there is nothing else to say.
pub(super) fn outcome(outcome: &Outcome, before: Option<&[u8]>) -> Result<JsValue, Error> {
    let Outcome { verdict, state, events } = outcome;
    match routine::find(verdict) {
        Some(number) if events.is_empty() && before == Some(state) => Ok(number.into()),
        _ => step(Some(verdict), events, before, state).map(JsValue::from),
    }
}

/// A `tape` of `{ verdict, routine, events }`, and `state` unless it is as it was. A routine verdict
/// comes with its number the first time, and later the number comes alone.
pub(super) fn step(
    verdict: Option<&Verdict>,
    events: &[Event],
    before: Option<&[u8]>,
    after: &[u8],
) -> Result<Step, Error> {
    #[derive(Serialize)]
    struct Body<'a> {
        verdict: Option<&'a Verdict>,
        routine: Option<u32>,
        events: &'a [Event],
    }
    let body = match verdict.and_then(routine::find) {
        None => Body { verdict, routine: verdict.and_then(routine::add), events },
        routine => Body { verdict: None, routine, events },
    };
    let step: Step = Object::new().unchecked_into();
    step.set_tape(&tape::write(&body).ok_or_else(unwritable)?);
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
