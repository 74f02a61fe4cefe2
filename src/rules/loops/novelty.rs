//! Whether a step brought anything that the agent had not seen or sent before.
//!
//! The window knows only whether a result is equal to an earlier one. The sketch also knows a
//! result that is made of old lines, and one in which only a counter has moved.

use serde_json::Value;

use super::sketch::{MOST_BYTES, Sketch, add_lines};
use super::step::{Marks, Step};
use super::window::Steps;
use super::{intent, likeness, step, wording};
use crate::base::hash;
use crate::facts::{Facts, Observed};
use crate::input::canonical;
use crate::text::lexicon::listed;
use crate::text::scan::{Scan, is_letter};

/// A replacement may well be sent this often before its results are held against it, once for
/// each occurrence. With the default `staleTurns`, the eighth is then refused.
const OCCURRENCES: usize = 4;
/// A call that differs only in its numbers is short: a range, an index, an id.
const SHORT_ARGS_BYTES: usize = 512;

/// Takes `step` into the sketch, and says whether it is stale. `text` is its result, less the
/// volatile parts.
pub(super) fn is_stale(
    sketch: &mut Sketch,
    steps: &Steps,
    step: Step,
    text: &str,
    facts: &Facts<'_>,
    observed: &Observed<'_>,
) -> bool {
    if step.is(Marks::REPEAT) {
        return !step.is(Marks::MOVE | Marks::PRESS);
    }
    let runs = steps.iter().filter(|other| other.call == step.call).count();
    let mut lines = Vec::with_capacity(64);
    let sent_before = runs > 0 || was_mostly_sent(sketch, facts, &mut lines);
    if !step.is(Marks::NEWS) {
        return step.is(Marks::REWORDED);
    }
    lines.clear();
    let is_whole = add_lines(text, facts.agent().0, &mut lines);
    let shows_old_lines = shows_old_lines(sketch, &lines) && is_whole;
    if runs == 0 {
        return shows_old_lines
            && (shape(facts).is_some_and(|shape| sketch.recalls(shape)) || sent_before);
    }
    // A queue that drains shows only old lines too, but it does so with nothing done in between.
    let moves_by_itself = steps.iter().next_back().is_some_and(|last| last.call == step.call);
    (only_a_counter_moved(sketch, step, text, facts, observed)
        || (shows_old_lines && !moves_by_itself))
        && !wording::says_going_on(text, step.is(Marks::FAILED))
        && (runs >= OCCURRENCES || !intent::replaces_what_it_finds(facts))
}

/// Whether at most half of the lines of the arguments are new.
fn was_mostly_sent(sketch: &mut Sketch, facts: &Facts<'_>, lines: &mut Vec<u64>) -> bool {
    let mut is_whole = true;
    each_value(facts, &mut |text| is_whole &= add_lines(text, !facts.agent().0, lines));
    sketch.take_in(lines) <= lines.len() / 2 && is_whole
}

/// Whether a result is a new arrangement of known lines, as a second look at a file is. Its first
/// and last line may be new, since tools say there which part they show. But a known middle in a
/// new frame is the next record of a list.
fn shows_old_lines(sketch: &mut Sketch, lines: &[u64]) -> bool {
    let [first, middle @ .., last] = lines else {
        sketch.take_in(lines);
        return false;
    };
    let unseen = sketch.take_in(middle);
    sketch.take_in(&[*first, *last]);
    let arrangement = middle.iter().fold(0, |sum: u64, line| sum.rotate_left(1) ^ line);
    !sketch.recalls(arrangement) && unseen == 0 && !middle.is_empty()
}

/// Whether a call that fails, or changes something, has answered in the same words before. In what
/// any other call says, a number that moves is progress.
fn only_a_counter_moved(
    sketch: &mut Sketch,
    step: Step,
    text: &str,
    facts: &Facts<'_>,
    observed: &Observed<'_>,
) -> bool {
    let fails = step.is(Marks::FAILED) || step::reports_failure(facts, observed);
    if text.len() > MOST_BYTES || !(fails || intent::changes(facts, observed)) {
        return false;
    }
    let mut words = Vec::with_capacity(text.len());
    add_without_numbers(text, if fails { counts } else { nears_an_end }, &mut words);
    let files = observed.result.changed_files.iter().flatten();
    let call = likeness::call(facts).0;
    sketch.recalls(files.fold(hash::mix(call ^ facts.agent().0, words), hash::mix))
}

/// Equal for short calls that differ only in their numbers, such as reads of one file.
pub(super) fn shape(facts: &Facts<'_>) -> Option<u64> {
    let (mut words, mut is_short) = (Vec::new(), true);
    each_value(facts, &mut |text| {
        is_short &= words.len().saturating_add(text.len()) <= SHORT_ARGS_BYTES;
        if is_short {
            add_without_numbers(text, |_, _| false, &mut words);
        }
    });
    is_short.then(|| hash::mix(likeness::placed(facts, facts.tool().0) ^ facts.agent().0, words))
}

/// Whether the number between two texts counts something (`3 failed`, `40% done`, `errors: 2`).
/// Fewer failures are progress.
fn counts(before: &[u8], after: &[u8]) -> bool {
    matches!(after, [b' ', b'a'..=b'z', ..] | [b'%' | b'/', ..])
        || matches!(before, [.., b':', b' '] | [.., b'='] | [.., b'"', b':'])
}

/// Whether it tells how far off an end is (`3 of 20`, `40%`, `7 left`), which a pile does not have.
fn nears_an_end(before: &[u8], after: &[u8]) -> bool {
    let label = before.tail(16).span_back(|byte| !is_letter(byte)).0.span_back(is_letter).1;
    matches!(after, [b'%', ..] | [b'/', b'0'..=b'9', ..])
        || listed!(after.head(12).trim_ascii_start().span(is_letter).0, "of remaining left")
        || listed!(label, "remaining left")
}

/// A number stays if the texts before and after it pass `stays`.
fn add_without_numbers(text: &str, stays: fn(&[u8], &[u8]) -> bool, out: &mut Vec<u8>) {
    let mut rest = text.as_bytes();
    while let Some(start) = rest.iter().position(u8::is_ascii_digit) {
        let (before, from) = rest.split_at_checked(start).unwrap_or_default();
        let digits = from.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (number, after) = from.split_at_checked(digits).unwrap_or_default();
        out.extend_from_slice(before);
        if stays(before, after) {
            out.extend_from_slice(number);
        }
        rest = after;
    }
    out.extend_from_slice(rest);
}

/// Hands over each text and number in the arguments, less those that the tool has ignored.
fn each_value(facts: &Facts<'_>, take: &mut dyn FnMut(&str)) {
    // The depth of arguments is capped on the way in.
    fn walk(value: &Value, ignored: &[String], take: &mut dyn FnMut(&str)) {
        match value {
            Value::String(text) => take(text),
            Value::Number(number) => take(&number.to_string()),
            Value::Array(items) => items.iter().for_each(|item| walk(item, &[], take)),
            Value::Object(fields) => canonical::entries(fields)
                .filter(|(name, _)| !ignored.iter().any(|ignored| ignored == *name))
                .for_each(|(_, item)| walk(item, &[], take)),
            Value::Null | Value::Bool(_) => {}
        }
    }
    walk(facts.call.args.value(), facts.traits.ignore_args.unwrap_or_default(), take);
}
