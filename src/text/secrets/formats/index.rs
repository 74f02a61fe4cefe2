//! Ways into the table of formats, which the compiler derives from it.

#![expect(
    clippy::indexing_slicing,
    clippy::arithmetic_side_effects,
    reason = "evaluated by the compiler, or bounded by the tables' sizes"
)]

use super::pieces::{self, Lead, parts};
use super::table::FORMATS;

/// Any run of this many bytes holds two whole, aligned blocks of eight, by which it is found.
const LONG: usize = 23;

const SLOTS: usize = 1024;
const END: u16 = u16::MAX;

const fn slot(first: u8, second: u8) -> usize {
    (first as usize * 75 + second as usize) % SLOTS
}

const fn has_prefix(format: &str) -> bool {
    parts(format).1[0] != b'{'
}

/// Lists of the formats whose prefixes start alike: the first of each list, and each one's next.
static LISTS: ([u16; SLOTS], [u16; FORMATS.len()]) = {
    let (mut first, mut next) = ([END; SLOTS], [END; FORMATS.len()]);
    let mut row = 0;
    while row < FORMATS.len() {
        if has_prefix(FORMATS[row]) {
            let prefix = parts(FORMATS[row]).1;
            assert!(prefix[1] != b'{', "a prefix needs two bytes");
            let slot = slot(prefix[0], prefix[1]);
            (next[row], first[slot]) = (first[slot], row as u16);
        }
        row += 1;
    }
    (first, next)
};

/// The formats whose prefix may start with these two bytes.
pub(super) fn by_prefix(first: u8, second: u8) -> impl Iterator<Item = &'static str> {
    let mut row = usize::from(LISTS.0[slot(first, second)]);
    std::iter::from_fn(move || {
        let format = FORMATS.get(row)?;
        row = LISTS.1[row].into();
        Some(*format)
    })
}

const UNPREFIXED: usize = {
    let (mut count, mut row) = (0, 0);
    while row < FORMATS.len() {
        count += !has_prefix(FORMATS[row]) as usize;
        row += 1;
    }
    count
};

/// The few formats with no prefix. They are found by the sign after their first word.
pub(super) static BY_LEAD: [(Lead, &str); UNPREFIXED] = {
    let mut found = [(pieces::lead(&[]), ""); UNPREFIXED];
    let (mut count, mut row) = (0, 0);
    while row < FORMATS.len() {
        if !has_prefix(FORMATS[row]) {
            found[count] = (pieces::lead(parts(FORMATS[row]).1), FORMATS[row]);
            count += 1;
        }
        row += 1;
    }
    found
};

pub(super) const SHORTEST_LEAD: usize = {
    let (mut shortest, mut row) = (u8::MAX, 0);
    while row < UNPREFIXED {
        if BY_LEAD[row].0.least < shortest {
            shortest = BY_LEAD[row].0.least;
        }
        row += 1;
    }
    shortest as usize
};

/// The first four bytes of the `nth` format whose keys can be too short to be found by their
/// length, with `?` for any byte. The sieve looks for these.
pub(in crate::text::secrets) const fn clue(mut nth: usize) -> Option<[u8; 4]> {
    let mut row = 0;
    while row < FORMATS.len() {
        let format = parts(FORMATS[row]).1;
        if SHORT[row] {
            if nth == 0 {
                assert!(
                    format[0] != b'{' && format[2] != b'{',
                    "a short key needs a prefix of three bytes"
                );
                let last = if format[3] == b'{' { b'?' } else { format[3] };
                return Some([format[0], format[1], format[2], last]);
            }
            nth -= 1;
        }
        row += 1;
    }
    None
}

const SHORT: [bool; FORMATS.len()] = {
    let (mut short, mut row) = ([false; FORMATS.len()], 0);
    while row < FORMATS.len() {
        let format = parts(FORMATS[row]).1;
        // A blank parts the prefix from the long run.
        short[row] =
            pieces::shortest(format) < LONG || matches!(pieces::lead(format).sign, Some(b' '));
        row += 1;
    }
    short
};
