//! How long the server asked to wait, from a field, a header or a sentence.

use serde_json::Value;

use super::lines;
use crate::base::limits::SAFE_INTEGER;
use crate::text::lexicon::listed;
use crate::text::scan::{Scan, among, decimal, is_digit, is_letter};

const SECOND: u64 = 1000;

/// The wait in milliseconds, if `key` names one.
pub(super) fn in_field(key: &[u8], value: &Value, now_ms: Option<u64>) -> Option<u64> {
    let unit = if listed!(key, "retry-after retry-after-seconds retry-delay") {
        SECOND
    } else if listed!(key, "retry-after-ms") {
        1
    } else {
        return None;
    };
    match value.get(0).unwrap_or(value) {
        Value::String(text) => wait(text.trim().as_bytes(), Some(unit), now_ms),
        value => {
            let count = value.as_f64().filter(|count| *count >= 0.0)?;
            Some(((count * unit as f64) as u64).min(SAFE_INTEGER))
        }
    }
}

/// `Retry-After: 120`, "try again in 1m30s", "retry after 2 hours".
pub(super) fn in_prose(text: &str, now_ms: Option<u64>) -> Option<u64> {
    lines::ends(text).find_map(|line| {
        // Both "retry" and "try again" have a `y`, and few other words do.
        memchr::memchr2_iter(b'y', b'Y', line).find_map(|at| {
            let (before, rest) = line.cut(at);
            if !listed!(before.tail(8).span_back(is_letter).1, "tr retr") {
                return None;
            }
            let rest = rest.cut(1).1;
            let rest = rest.after_word(" again").unwrap_or(rest);
            let rest = rest.after(b" -_").unwrap_or(rest);
            let (rest, unit) = match rest.after_word("after").or_else(|| rest.after_word("delay")) {
                Some(rest) => match rest.after(b"-_").unwrap_or(rest).after_word("ms") {
                    Some(rest) => (rest, Some(1)),
                    None => (rest, Some(SECOND)),
                },
                None => (rest.after_word("in ")?, None),
            };
            wait(rest.span(|byte| among(byte, b" :=\"'\\")).1, unit, now_ms)
        })
    })
}

/// A span of time or an HTTP date. A number with no unit of its own has `bare_unit`.
fn wait(from: &[u8], bare_unit: Option<u64>, now_ms: Option<u64>) -> Option<u64> {
    if let Some(date) = http_date(from) {
        return Some(date.saturating_sub(now_ms?));
    }
    let (mut rest, mut total) = (from, None::<u64>);
    while let (whole @ [_, ..], after) = rest.span(is_digit) {
        let (fraction, after) =
            after.after(b".").map_or((&[][..], after), |after| after.span(is_digit));
        let (name, next) = after.after(b" ").unwrap_or(after).span(is_letter);
        let bare = bare_unit.filter(|_| total.is_none() && after.after(b"-:").is_none());
        let Some(unit) = unit_ms(name).or(bare) else {
            break;
        };
        let part = fraction.head(3).iter().rev().fold(0_u64, |part, digit| {
            part.saturating_add(unit.saturating_mul((digit & 15).into())) / 10
        });
        total = Some(
            total
                .unwrap_or(0)
                .saturating_add(decimal(whole).saturating_mul(unit))
                .saturating_add(part),
        );
        rest = next.after(b" ").unwrap_or(next);
    }
    total.map(|total| total.min(SAFE_INTEGER))
}

fn unit_ms(name: &[u8]) -> Option<u64> {
    if listed!(name, "ms millisecond milliseconds") {
        Some(1)
    } else if listed!(name, "s sec secs second seconds") {
        Some(SECOND)
    } else if listed!(name, "m min mins minute minutes") {
        Some(60_000)
    } else if listed!(name, "h hr hrs hour hours") {
        Some(3_600_000)
    } else {
        listed!(name, "d day days").then_some(86_400_000)
    }
}

/// `Wed, 21 Oct 2026 07:28:00 GMT` in milliseconds since 1970.
#[expect(clippy::arithmetic_side_effects, reason = "no number here has more than four digits")]
fn http_date(from: &[u8]) -> Option<u64> {
    let date = from.cut(3).1;
    date.after_shape(b", 99 ")?.cut(3).1.after_shape(b" 9999 99:99:99 GMT")?;
    let field = |at, length| date.cut(at).1.head(length);
    let number = |at, length| decimal(field(at, length));
    // Counting from March puts the leap day at the end of the year.
    let month = b"MarAprMayJunJulAugSepOctNovDecJanFeb"
        .chunks(3)
        .position(|name| name == field(5, 3))? as u64;
    let year = number(9, 4).checked_sub(month / 10)?;
    let days =
        year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + number(2, 2);
    let hours = days.checked_sub(719_469)? * 24 + number(14, 2);
    Some(((hours * 60 + number(17, 2)) * 60 + number(20, 2)) * SECOND)
}
