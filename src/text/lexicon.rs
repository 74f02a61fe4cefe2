//! Word lists that cost no start-up time and eight bytes a word.
//!
//! A word or phrase is reduced to one number that ignores letter case and punctuation, so
//! `timed out`, `TimedOut` and `TIMED_OUT` are one entry. Lists are reduced by the compiler.

/// Continues the number of a phrase with more text. Exact up to twelve letters, a hash beyond.
pub(crate) const fn extend(mut code: u64, mut text: &[u8]) -> u64 {
    while let [byte, rest @ ..] = text {
        let digit = match byte {
            b'0'..=b'9' => byte.wrapping_sub(b'0').wrapping_add(27),
            b'a'..=b'z' | b'A'..=b'Z' => *byte & 31,
            _ => 0,
        };
        if digit != 0 {
            code = code.wrapping_mul(37).wrapping_add(digit as u64);
        }
        text = rest;
    }
    code
}

pub(crate) const fn code(text: &[u8]) -> u64 {
    extend(0, text)
}

/// Splits off the first entry of a list with spaces between its entries.
pub(crate) const fn first_entry(list: &[u8]) -> (&[u8], &[u8]) {
    let mut rest = list;
    while let [byte, next @ ..] = rest {
        if *byte == b' ' {
            return (list.split_at(list.len().saturating_sub(rest.len())).0, next);
        }
        rest = next;
    }
    (list, rest)
}

pub(crate) const fn count(list: &str) -> usize {
    let (mut rest, mut count) = (list.as_bytes(), 0_usize);
    while !rest.is_empty() {
        rest = first_entry(rest).1;
        count = count.saturating_add(1);
    }
    count
}

pub(crate) const fn codes<const N: usize>(list: &str) -> [u64; N] {
    let mut codes = [0; N];
    let (mut rest, mut slots) = (list.as_bytes(), codes.as_mut_slice());
    while let [slot, later @ ..] = slots {
        let (entry, next) = first_entry(rest);
        *slot = code(entry);
        (rest, slots) = (next, later);
    }
    codes
}

#[inline(never)]
pub(crate) fn holds(codes: &[u64], word: &[u8]) -> bool {
    word.len() <= 40 && codes.contains(&code(word))
}

/// Whether `word` (bytes) is in a literal list with single spaces between its entries.
macro_rules! listed {
    ($word:expr, $list:expr) => {{
        use $crate::text::lexicon::{codes, count, holds};
        static CODES: [u64; count($list)] = codes($list);
        holds(&CODES, $word)
    }};
}

pub(crate) use listed;
