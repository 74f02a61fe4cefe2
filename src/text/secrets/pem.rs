//! Private keys in PEM form, whole or cut off at either end.
//!
//! `head` and `tail` show a key with only one of its two fences, and `cat -n`, a diff or a JSON
//! string puts other bytes between its lines. A fence with no key beside it is a parser's source.

use memchr::memchr;

use super::Masks;
use crate::text::scan::{Scan, among, is_alnum};

const DASHES: &[u8] = b"-----";
/// A run of base64 this long is a line of a key, and not a word.
const LINE: usize = 16;

/// Masks the key beside the fence in which `from`, which follows `before`, is the word `KEY`.
pub(super) fn private_key(masks: &mut Masks<'_>, before: &[u8], from: &[u8]) -> bool {
    let Some(rest) = from.after_word("KEY") else {
        return false;
    };
    let Some(rest) = rest.after_word(" BLOCK").unwrap_or(rest).strip_prefix(DASHES) else {
        return false;
    };
    let label = before.tail(48).span_back(|byte| is_alnum(byte) || byte == b' ').1;
    let outside = before.head(before.offset_of(label));
    if !label.tail(8).eq_ignore_ascii_case(b"PRIVATE ") {
        return false;
    }
    let text = masks.text;
    let Some(fence) = outside
        .strip_suffix(b"-")
        .map(|outside| outside.strip_suffix(b"----").unwrap_or(outside).len())
    else {
        return false;
    };
    let file = file_name(text.head(fence));
    if label.after_word("END").is_some() {
        let body = body_start(text.head(fence).cut(masks.end()).1, file);
        if body > 0 {
            pieces(masks, fence.saturating_sub(body), text.offset_of(rest));
        }
    } else if let Some(after) = closed(rest).or_else(|| body_end(rest, file)) {
        pieces(masks, fence, text.offset_of(after));
    }
    true
}

/// The name that `grep` puts before each line, as in `k.pem:` or `k.pem:12:`.
fn file_name(before: &[u8]) -> Option<&[u8]> {
    let place = before.tail(256).before(b":")?;
    let place = place.span_back(|byte| byte.is_ascii_digit()).0.before(b":").unwrap_or(place);
    let (outside, name) = place.span_back(|byte| is_alnum(byte) || among(byte, b"._-/~"));
    let name = name.after(b"n").filter(|_| outside.ends_with(b"\\")).unwrap_or(name);
    name.after(b"-").is_none().then_some(name).filter(|name| !name.is_empty())
}

/// Masks `start..end` but for the quotes and what stands between strings, so that a key held as
/// a list of lines stays valid JSON or code.
fn pieces(masks: &mut Masks<'_>, start: usize, end: usize) {
    let mut from = masks.text.cut(start).1;
    while let Some(left) = end.checked_sub(masks.text.offset_of(from)).filter(|left| *left > 0) {
        let (piece, rest) = from.head(left).span(|byte| byte != b'"' && byte != b'\'');
        let kept = if rest.is_empty() { piece } else { piece.span_back(|byte| byte == b'\\').0 };
        if kept.has(u8::is_ascii_alphanumeric) {
            masks.add(from, kept.len());
        }
        from = from.cut(piece.len().saturating_add(1)).1;
    }
}

fn is_base64(byte: u8) -> bool {
    is_alnum(byte) || among(byte, b"+/=")
}

/// What may stand between two lines of a key: margins, line numbers' marks, string syntax.
fn is_margin(byte: u8) -> bool {
    byte <= b' ' || !byte.is_ascii() || among(byte, b"\\\"',|>:#-")
}

/// What follows the closing fence, if that is the next one and a key lies before it.
fn closed(body: &[u8]) -> Option<&[u8]> {
    let mut rest = body;
    let label = loop {
        rest = rest.cut(memchr(b'-', rest)?).1;
        match rest.strip_prefix(DASHES) {
            Some(label) => break label.span(|byte| byte == b'-').1,
            None => rest = rest.cut(1).1,
        }
    };
    let after = label.after_word("END")?.span(|byte| is_alnum(byte) || byte == b' ').1;
    let inside = body.head(body.offset_of(rest));
    let is_key = if inside.iter().all(|&byte| is_base64(byte) || byte <= b' ' || byte == b'\\') {
        inside.span(is_margin).1.len() > 1
    } else {
        inside.split(|&byte| !is_base64(byte)).any(|run| run.len() >= 40)
    };
    is_key.then(|| after.strip_prefix(DASHES).unwrap_or(after))
}

/// Whether a short run is a line number, a diff's `+`, or the `n` of `\n`.
fn is_mark(run: &[u8]) -> bool {
    matches!(run, b"+" | b"n" | b"r" | b"t") || run.iter().all(u8::is_ascii_digit)
}

/// What follows the lines of a key that has no closing fence.
fn body_end<'a>(body: &'a [u8], file: Option<&[u8]>) -> Option<&'a [u8]> {
    let (mut rest, mut end) = (body, None);
    loop {
        let (margin, from) = rest.span(is_margin);
        let line = from.after(b"n").filter(|_| margin.ends_with(b"\\")).unwrap_or(from);
        if let Some(next) = file.and_then(|file| line.strip_prefix(file)?.after(b":-")) {
            rest = next;
            continue;
        }
        let (run, after) = from.span(is_base64);
        if run.is_empty() || margin.ends_with(DASHES) {
            return end;
        }
        rest = after;
        if run.ends_with(b"Proc") || run.ends_with(b"DEK") {
            rest = after.head(80).span(|byte| byte != b'\n' && byte != b'\\').0;
            rest = after.cut(rest.len()).1;
        } else if run.len() >= LINE && !after.starts_with(b"\":") {
            end = Some(after);
        } else if !is_mark(run) {
            // The cut may leave a short last line, but a new string or a sentence is not one.
            let alone = !after.after(b" ").is_some_and(<[u8]>::continues_word);
            let same_string = !margin.iter().any(|&byte| among(byte, b"\"',"));
            let new_line = margin.iter().any(|&byte| among(byte, b"\n\\"));
            return if alone && same_string && new_line { Some(after) } else { end };
        }
    }
}

/// How many of the last bytes of `before` are the lines of a key that has no opening fence.
fn body_start(before: &[u8], file: Option<&[u8]>) -> usize {
    let (mut rest, mut length) = (before, 0);
    loop {
        let (from, margin) = rest.span_back(is_margin);
        if let Some(earlier) = file.and_then(|file| from.strip_suffix(file))
            && margin.after(b":-").is_some()
        {
            rest = earlier;
            continue;
        }
        let (earlier, run) = from.span_back(is_base64);
        if run.is_empty() || (length > 0 && margin.starts_with(b"\":")) {
            return length;
        }
        rest = earlier;
        // Starting inside `\n` would leave a stray backslash before the mask.
        let escape =
            if earlier.ends_with(b"\\") { if run.starts_with(b"u") { 5 } else { 1 } } else { 0 };
        let through_run = before.offset_of(earlier).saturating_sub(escape);
        let alone =
            !earlier.before(b" ").is_some_and(|rest| rest.tail(1).has(u8::is_ascii_alphabetic))
                && margin.after(b"\r\n\\").is_some();
        if run.len() >= LINE && !margin.starts_with(b"\":") {
            length = through_run;
        } else if !is_mark(run) {
            // The last line may be short, and so may the first after a cut.
            let last_line = length == 0 && run.len() < LINE;
            if alone && (last_line || earlier.is_empty()) {
                length = through_run;
            } else {
                return length;
            }
        }
    }
}
