//! Credentials that announce themselves by their prefix or their shape.
//!
//! A search for each of some hundred prefixes would cost more with every line of the table. But
//! keys are long, and little else is. So the text is read eight bytes at a step for long runs
//! without a blank, a quote or a bracket, and only the words in those are looked up.

mod index;
mod pieces;
mod table;
#[cfg(test)]
mod tests;

pub(super) use index::clue;

use self::pieces::{Alphabet, Piece};
use super::Masks;
use crate::text::scan::{Scan, among, is_alnum, is_name, switches};

/// A key's own bytes in any format, and those of its context.
fn is_in_run(byte: u8) -> bool {
    matches!(byte, b'!' | b'$' | b'%' | b'+'..=b'~')
}

/// Masks the keys of 23 bytes or more.
pub(super) fn long_keys(masks: &mut Masks<'_>) {
    const ONES: u64 = u64::MAX / 255;
    // The top bit of each byte from `+` to 0x7f, all of which are in a run.
    let is_solid = |block: &[u8; 8]| {
        let block = u64::from_le_bytes(*block);
        let low = block & (ONES * 0x7f);
        low.wrapping_add(const { ONES * (0x80 - b'+' as u64) }) & !block & (ONES * 0x80)
            == ONES * 0x80
    };
    let text = masks.text;
    let mut rest = text;
    while let Some(next) = two_in_a_row(rest, is_solid) {
        let start = rest.head(rest.offset_of(next)).span_back(is_in_run).0.len();
        let from = rest.cut(start).1;
        rest = words(masks, from, is_in_run);
    }
}

/// What starts with the first two neighbouring blocks that pass `test`.
#[inline(never)]
fn two_in_a_row(mut text: &[u8], test: impl Fn(&[u8; 8]) -> bool) -> Option<&[u8]> {
    loop {
        let (first, rest) = text.split_first_chunk()?;
        let (second, after) = rest.split_first_chunk()?;
        // One branch for both, which is nearly always taken the same way.
        let middle = test(second);
        if test(first) & middle {
            return Some(text);
        }
        if middle & after.first_chunk().is_some_and(&test) {
            return Some(rest);
        }
        text = after;
    }
}

/// Masks the keys in the name that `from` starts with, in which the sieve saw a clue.
pub(super) fn short_keys<'a>(masks: &mut Masks<'a>, from: &'a [u8]) {
    words(masks, from, is_name);
}

/// Masks the keys that start in the run that `from` starts with, and returns what follows it.
fn words<'a>(masks: &mut Masks<'a>, mut from: &'a [u8], is_in_run: fn(u8) -> bool) -> &'a [u8] {
    let text = masks.text;
    loop {
        let (word, rest) = from.span(is_alnum);
        let mut reach = 0;
        if let [first, second, ..] = *from {
            for format in index::by_prefix(first, second) {
                reach = reach.max(try_at(masks, from, format));
            }
        }
        without_prefix(masks, word.len(), rest);
        let done = masks.end().max(text.offset_of(from).saturating_add(reach));
        from = match rest {
            _ if done > text.offset_of(rest) => text.cut(done).1,
            [sign, ..] if !is_in_run(*sign) => return rest,
            // The ends of `\n` in JSON text and of `%3D` in a URL are no part of the next word.
            [b'\\', b'u', next @ ..] if let Some(next) = next.after_shape(b"00ff") => next,
            [b'\\', b'n' | b'r' | b't', next @ ..] => next,
            [b'%', next @ ..] if let Some(next) = next.after_shape(b"9f") => next,
            [_, next @ ..] => next,
            [] => return rest,
        };
    }
}

/// Tries the formats with no prefix on the word of `length` bytes that `rest` follows.
fn without_prefix(masks: &mut Masks<'_>, length: usize, rest: &[u8]) {
    let (text, sign) = (masks.text, rest.first().copied());
    // Only before these two does a key hold other signs, and so start before the word.
    let may_be_partial = matches!(sign, Some(b'~' | b'+'));
    if length < index::SHORTEST_LEAD && !may_be_partial {
        return;
    }
    for (lead, format) in &index::BY_LEAD {
        let (least, most) = (usize::from(lead.least), usize::from(lead.most));
        let own = if may_be_partial { most } else { length };
        if lead.sign.map_or(length == least, |wanted| Some(wanted) == sign)
            && (least..=most).contains(&own)
            && length <= own
            && let Some(start) = text.offset_of(rest).checked_sub(own)
        {
            try_at(masks, text.cut(start).1, format);
        }
    }
}

/// Masks the key that `from` starts with, if it has this format. Returns how much of `from` need
/// not be looked at again, which keeps the scan linear.
fn try_at(masks: &mut Masks<'_>, from: &[u8], format: &str) -> usize {
    /// A failed attempt that read more than this has read one long, encoded thing.
    const RETRIED: usize = 512;
    let (is_doubtful, mut pieces) = pieces::parts(format);
    let prefix = pieces.span(|byte| byte != b'{' && byte != b'^').0;
    let Some(body) = from.strip_prefix(prefix) else { return 0 };
    pieces = pieces.cut(prefix.len()).1;
    let (mut key, mut rest) = (from, body);
    let fits = loop {
        let Some((piece, later)) = pieces::first(pieces) else { break true };
        pieces = later;
        match piece {
            Piece::MaskStarts => key = rest,
            Piece::Byte(byte) => match rest.after(&[byte]) {
                Some(next) => rest = next,
                None => break false,
            },
            Piece::Run { alphabet, least, most } => {
                let length = rest.head(most).span(|byte| alphabet.holds(byte)).0.len();
                rest = rest.cut(length).1;
                if length < least {
                    break false;
                }
            }
        }
    };
    let body = body.head(body.offset_of(rest));
    let before = masks.text.head(masks.text.offset_of(from));
    if fits
        && !rest.head(1).has(u8::is_ascii_alphanumeric)
        && !is_a_name(body)
        && (!is_doubtful || is_made_up(body))
        && !is_chance(before, prefix, body)
    {
        // A sentence's full stop is no part of it.
        let key_length = key.head(key.offset_of(rest)).span_back(|byte| among(byte, b".,")).0.len();
        masks.add(key, key_length);
    }
    if body.len() > RETRIED { from.offset_of(rest) } else { 0 }
}

/// Small words, joined: `xoxb-your-token-here`, `github_pat_expiry_date`.
fn is_a_name(body: &[u8]) -> bool {
    body.iter().all(|&byte| byte.is_ascii_lowercase() || among(byte, b"_-./="))
        && !body.iter().all(u8::is_ascii_lowercase)
}

/// Whether digits and capitals fall where they do in no name, such as `sk-ecdsa-sha2-nistp256`.
fn is_made_up(body: &[u8]) -> bool {
    let is_one_word = body.iter().all(u8::is_ascii_alphanumeric);
    let syllables = body.split(|byte| !byte.is_ascii_lowercase()).map(<[u8]>::len);
    let spelled: usize = syllables.filter(|&length| length >= 3).sum();
    let is_constant = !is_one_word && !body.has(u8::is_ascii_lowercase) && body.contains(&b'_');
    switches(body) >= if is_one_word { 2 } else { 4 }
        || body.has(u8::is_ascii_uppercase)
            && !is_constant
            && spelled.saturating_mul(5) < body.len().saturating_mul(3)
}

/// Whether a prefix that is short, or has no sign, merely turned up in a long text in base64.
fn is_chance(before: &[u8], prefix: &[u8], body: &[u8]) -> bool {
    const SAMPLE: usize = 24;
    let is_plain = prefix.iter().all(u8::is_ascii_alphanumeric);
    let earlier = before
        .tail(SAMPLE)
        .span_back(|byte| const { Alphabet::named(b'x') }.holds(byte) && byte != b'=')
        .1;
    let follows_code = earlier.len() == SAMPLE
        && earlier.has(u8::is_ascii_uppercase)
        && !earlier.ends_with(b"n")
        && is_made_up(earlier);
    // A run of zeros, of which binary data is full.
    let is_data = is_plain
        && prefix.len() <= 4
        && prefix.ends_with(b"A")
        && body.has(u8::is_ascii_lowercase)
        && body.windows(5).any(|run| run == b"AAAAA");
    is_data || follows_code && (is_plain || prefix.len() <= 3)
}
