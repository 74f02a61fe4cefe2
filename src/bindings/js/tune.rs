//! The three stages of `tune`, which `pkg/src/api/tune.ts` calls in turn.

use wasm_bindgen::JsValue;

use super::frame::Frame;
use super::{heap, reply};
use crate::base::error::Error;
use crate::engine::tune::{self, Clue, Sample, Trial};
use crate::input::{self, Read};

fn next<T: Read + Default>(frame: &mut Frame<'_>, what: &str) -> Result<T, Error> {
    let text = frame.line();
    heap::make_room(text);
    input::read(input::parse(text, what)?, what)
}

#[inline(never)]
pub(super) fn survey(mut frame: Frame<'_>) -> Result<JsValue, Error> {
    reply::plain(&tune::survey(&next::<Vec<Sample>>(&mut frame, "calls")?))
}

#[inline(never)]
pub(super) fn candidates(mut frame: Frame<'_>) -> Result<JsValue, Error> {
    reply::plain(&tune::candidates(&next::<Vec<Clue>>(&mut frame, "clues")?))
}

#[inline(never)]
pub(super) fn fit(mut frame: Frame<'_>) -> Result<JsValue, Error> {
    let trials: Vec<Trial> = next(&mut frame, "runs")?;
    let clues: Vec<Clue> = next(&mut frame, "clues")?;
    reply::plain(&tune::fit(&trials, &clues, next(&mut frame, "falseStops")?)?)
}
