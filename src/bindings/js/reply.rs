//! Replies, as plain JavaScript values.

use js_sys::{JSON, Object, Uint8Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use super::{fault, routine};
use crate::base::error::{Error, Problem};
use crate::base::sink::{self, Sink, put};
use crate::{Event, GroupWork, Outcome, Verdict};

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
    fn set_json(this: &Step, json: &str);

    #[wasm_bindgen(method, setter)]
    fn set_routine(this: &Step, number: u32);

    #[wasm_bindgen(method, setter)]
    fn set_state(this: &Step, state: Uint8Array);

    #[wasm_bindgen(method, setter)]
    pub(super) fn set_output(this: &Step, output: &str);

    #[wasm_bindgen(method, setter)]
    pub(super) fn set_groups(this: &Step, groups: &JsValue);

    #[wasm_bindgen(method, setter)]
    pub(super) fn set_clipped(this: &Step, clipped: bool);
}

impl Step {
    pub(super) fn with(self, groups: Option<&GroupWork>) -> Result<Self, Error> {
        if let Some(groups) = groups {
            self.set_groups(&plain(groups)?);
        }
        Ok(self)
    }
}

/// As [`step`], but only the number of a routine verdict when there is nothing else to say.
pub(super) fn outcome(outcome: &Outcome, before: Option<&[u8]>) -> Result<JsValue, Error> {
    let Outcome { verdict, state, events, groups } = outcome;
    match routine::place(verdict) {
        Some((number, true)) if events.is_empty() && groups.is_none() && is_same(before, state) => {
            Ok(number.into())
        }
        place => write_step(Some(verdict), place, events, before, state)?
            .with(groups.as_ref())
            .map(JsValue::from),
    }
}

/// The `json` of a list of the verdict and the events, and `state` unless it is as it was. A
/// `routine` verdict has its number, and is `null` in the list after the first time.
pub(super) fn step(
    verdict: Option<&Verdict>,
    events: &[Event],
    before: Option<&[u8]>,
    after: &[u8],
) -> Result<Step, Error> {
    write_step(verdict, verdict.and_then(routine::place), events, before, after)
}

fn write_step(
    verdict: Option<&Verdict>,
    place: Option<(u32, bool)>,
    events: &[Event],
    before: Option<&[u8]>,
    after: &[u8],
) -> Result<Step, Error> {
    let mut json = Vec::with_capacity(1024);
    put(&mut json, b"[");
    let unknown = verdict.filter(|_| !matches!(place, Some((_, true))));
    serde_json::to_writer(Sink(&mut json), &unknown).map_err(|_| unwritable())?;
    for event in events {
        put(&mut json, b",");
        event.write(&mut json);
    }
    put(&mut json, b"]");
    let step: Step = Object::new().unchecked_into();
    step.set_json(str::from_utf8(&json).map_err(|_| unwritable())?);
    if let Some((number, _)) = place {
        step.set_routine(number);
    }
    if !is_same(before, after) {
        step.set_state(Uint8Array::new_from_slice(after));
    }
    Ok(step)
}

/// A state that the engine changed has another revision, which lies in these first bytes.
fn is_same(before: Option<&[u8]>, after: &[u8]) -> bool {
    let head = |state: &[u8]| (state.len(), state.first_chunk().copied().map(u128::from_le_bytes));
    before.map(head) == Some(head(after))
}

pub(super) fn plain(value: &impl Serialize) -> Result<JsValue, Error> {
    sink::json(value).and_then(|json| JSON::parse(&json).ok()).ok_or_else(unwritable)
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
