//! Values that the host knows to be secret, in the forms in which programs print them.
//!
//! Encoders differ in what they escape, so no list of a value's forms would be complete. Instead
//! each character may stand for itself or be escaped as in a URL or in JSON.

use std::fmt;

use super::{MASK, Masks, Spans};
use crate::text::scan::{Scan, among};

/// A shorter value would mask words all over the text.
pub(crate) const SHORTEST_KNOWN: usize = 4;
/// Of a value with several lines, a line this long is a secret alone.
const LINE: usize = 16;

/// Some secret values.
#[derive(Clone)]
pub(crate) struct Known {
    needles: Vec<Needle>,
    /// By a text's first byte, the low six bits of each second byte with which a needle can start.
    starts: Vec<u64>,
}

#[derive(Clone)]
struct Needle {
    text: String,
    /// In base64, the characters before and after `text` also hold bits of the value, if these say so.
    base64: Option<(bool, bool)>,
}

impl Default for Known {
    fn default() -> Self {
        Self { needles: Vec::new(), starts: vec![0; 256] }
    }
}

impl fmt::Debug for Known {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

impl Known {
    /// `value` has at least [`SHORTEST_KNOWN`] bytes besides the white space around it, which is
    /// usually a file's last line break.
    pub(crate) fn add(&mut self, value: &str) {
        let value = value.trim();
        self.push(value.to_owned(), None);
        // Terminals, editors and Git change the ends of lines.
        for end in ["\n", "\r\n"] {
            let other = value.lines().collect::<Vec<_>>().join(end);
            if other != value {
                self.push(other, None);
            }
        }
        for shift in 0..3 {
            let bits = value.len().saturating_add(shift).saturating_mul(8);
            self.push(base64(value.as_bytes(), shift), Some((shift > 0, bits % 6 > 0)));
        }
        for line in
            value.lines().map(str::trim).filter(|line| (LINE..value.len()).contains(&line.len()))
        {
            self.push(line.to_owned(), None);
        }
    }

    fn push(&mut self, text: String, base64: Option<(bool, bool)>) {
        let [first, second, ..] = *text.as_bytes() else { return };
        let bit = |byte: &u8| 1_u64 << (byte % 64);
        let seconds = [second, twin(second), b'%', b'\\', b'\n', b'\r']
            .iter()
            .map(bit)
            .fold(0, |all, bit| all | bit);
        for (byte, seconds) in
            [(first, seconds), (twin(first), seconds), (b'%', u64::MAX), (b'\\', u64::MAX)]
        {
            if let Some(known) = self.starts.get_mut(usize::from(byte)) {
                *known |= seconds;
            }
        }
        self.needles.push(Needle { text, base64 });
    }

    /// Where the values are in `text`.
    pub(crate) fn find(&self, text: &str) -> Spans {
        let text = text.as_bytes();
        let mut masks = Masks::of(text);
        let mut from = text;
        while let [first, next @ ..] = from
            && let [second, ..] = next
        {
            if self
                .starts
                .get(usize::from(*first))
                .is_some_and(|seconds| seconds >> (second % 64) & 1 == 1)
            {
                self.needles.iter().for_each(|needle| needle.mask(&mut masks, from));
            }
            // Starting inside `\\` would leave a stray backslash before the mask.
            from = if *first == b'\\' && *second == b'\\' { next.cut(1).1 } else { next };
        }
        masks.found
    }

    /// `text` with a mask for the start of a value where an excerpt cut it off before `...`.
    pub(crate) fn without_stumps(&self, text: &str) -> String {
        let mut whole = String::new();
        for piece in text.split_inclusive("...") {
            let kept = piece.strip_suffix("...").unwrap_or("");
            let stump = |needle: &Needle| {
                let lengths = (SHORTEST_KNOWN..=needle.text.len().min(kept.len())).rev();
                lengths
                    .filter_map(|length| needle.text.get(..length))
                    .find_map(|start| kept.strip_suffix(start))
            };
            match self.needles.iter().find_map(stump) {
                Some(before) => whole.extend([before, MASK, "..."]),
                None => whole.push_str(piece),
            }
        }
        whole
    }
}

impl Needle {
    fn mask(&self, masks: &mut Masks<'_>, from: &[u8]) {
        let escaped = || {
            self.text
                .chars()
                .try_fold(from, |rest, wanted| self.after(rest, wanted, rest.len() < from.len()))
        };
        let Some(mut rest) = from.strip_prefix(self.text.as_bytes()).or_else(escaped) else {
            return;
        };
        let mut from = from;
        if let Some((shares_first, shares_last)) = self.base64 {
            let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || among(*byte, b"+/-_");
            let before = masks.text.head(masks.text.offset_of(from));
            if shares_first
                && before.last().is_some_and(is_digit)
                && !before.tail(3).has(|byte| among(*byte, b"\\%"))
            {
                from = masks.text.cut(before.len().saturating_sub(1)).1;
            }
            if shares_last && rest.first().is_some_and(is_digit) {
                rest = rest.cut(1).1;
            }
            rest = rest.span(|byte| byte == b'=').1;
        }
        masks.add(from, from.offset_of(rest));
    }

    /// What follows `wanted` at the start of `from`.
    fn after<'a>(&self, mut from: &'a [u8], wanted: char, is_inside: bool) -> Option<&'a [u8]> {
        // `base64` breaks its output into lines.
        while self.base64.is_some() && is_inside {
            let (count, rest) = slashes(from);
            match rest.after(if count == 0 { b"\r\n" } else { b"rn" }) {
                Some(next) => from = next,
                None => break,
            }
        }
        let mut bytes = [0; 4];
        let bytes = wanted.encode_utf8(&mut bytes).as_bytes();
        let percent = || bytes.iter().try_fold(from, |rest, &byte| after_percent(rest, byte));
        let (count, rest) = slashes(from);
        if count == 0 {
            let has_twin = wanted == ' ' || self.base64.is_some();
            let twin = || from.after(&[twin(*bytes.first()?)]).filter(|_| has_twin);
            return percent().or_else(|| from.strip_prefix(bytes)).or_else(twin);
        }
        let mut units = [0; 2];
        match wanted {
            '\\' => Some(from.cut(count.min(2)).1),
            '"' | '\'' | '/' => rest.strip_prefix(bytes),
            '\n' => rest.after(b"n"),
            '\r' => rest.after(b"r"),
            '\t' => rest.after(b"t"),
            _ => None,
        }
        .or_else(|| {
            wanted.encode_utf16(&mut units).iter().try_fold(from, |rest, &unit| {
                after_hex(slashes(rest).1.after(b"u")?, 4, unit.into())
            })
        })
        // A shell's quoting, or the rest of a backslash that was escaped twice.
        .or_else(|| rest.strip_prefix(bytes).filter(|_| is_inside))
    }
}

/// The backslashes that `from` starts with, as many as four levels of JSON give, and the rest.
fn slashes(from: &[u8]) -> (usize, &[u8]) {
    let count = from.head(16).span(|byte| byte == b'\\').0.len();
    (count, from.cut(count).1)
}

/// What stands for a blank in a form, and for `+` and `/` in the base64 of URLs.
fn twin(byte: u8) -> u8 {
    match byte {
        b' ' => b'+',
        b'+' => b'-',
        b'/' => b'_',
        other => other,
    }
}

/// What follows `%2F`, or the `%252F` of a URL inside a URL.
fn after_percent(from: &[u8], byte: u8) -> Option<&[u8]> {
    let code = from.after(b"%")?;
    code.strip_prefix(b"25")
        .and_then(|code| after_hex(code, 2, byte.into()))
        .or_else(|| after_hex(code, 2, byte.into()))
}

fn after_hex(from: &[u8], digits: usize, value: u32) -> Option<&[u8]> {
    let (hex, rest) = from.split_at_checked(digits)?;
    let found = hex
        .iter()
        .try_fold(0_u32, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)?))?;
    (found == value).then_some(rest)
}

/// The characters of base64 that `value` alone decides, when `shift` other bytes precede it.
fn base64(value: &[u8], shift: usize) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    // Of the six bits of the first character, two belong to each byte before the value.
    let (mut pending, mut count, mut text) = (0_u32, shift.saturating_mul(2), String::new());
    for &byte in value {
        (pending, count) = (pending << 8 | u32::from(byte), count.saturating_add(8));
        while let Some(left) = count.checked_sub(6) {
            text.extend(
                DIGITS.get((pending >> left & 63) as usize).map(|&digit| char::from(digit)),
            );
            count = left;
        }
    }
    text.split_off(usize::from(shift > 0).min(text.len()))
}
