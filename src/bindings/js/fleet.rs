//! The operations on groups and on the logs of many runs.

use serde::Serialize;
use wasm_bindgen::prelude::*;

use super::frame::Frame;
use super::reply;
use crate::base::error::Error;
use crate::{EventReport, GroupCommand, Policy};

/// One request a line. It replies as a step does, with the rest of the update as its `groups`.
#[inline(never)]
pub(super) fn update_group(frame: Frame<'_>) -> Result<JsValue, Error> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Rest<'a> {
        answers: &'a [String],
        expires_at_ms: Option<u64>,
        keep_ms: Option<u64>,
    }
    let requests: Vec<String> = frame.rest().split_terminator('\n').map(str::to_owned).collect();
    let update = crate::update_group(frame.state, &requests)?;
    let after = update.state.as_deref();
    let step = reply::step(
        None,
        &update.events,
        after.is_none().then_some(&[]),
        after.unwrap_or_default(),
    )?;
    let (expires_at_ms, keep_ms) = (update.expires_at_ms, update.keep_ms);
    step.set_groups(&reply::plain(&Rest { answers: &update.answers, expires_at_ms, keep_ms })?);
    Ok(step.into())
}

#[inline(never)]
pub(super) fn control_group(policy: &Policy, frame: Frame<'_>) -> Result<JsValue, Error> {
    reply::plain(&crate::control_group(policy, &GroupCommand::from_json(frame.rest())?)?)
}

#[inline(never)]
pub(super) fn report_events(mut frame: Frame<'_>) -> Result<JsValue, Error> {
    let report = EventReport::from_json(frame.line())?;
    reply::plain(&crate::report_events(report, &super::events(frame.rest())?))
}

/// The policy's hash, and the groups that it names.
#[inline(never)]
pub(super) fn describe_policy(policy: &Policy) -> Result<JsValue, Error> {
    let words: Vec<String> =
        [policy.hash()].into_iter().chain(policy.groups().map(str::to_owned)).collect();
    reply::plain(&words)
}
