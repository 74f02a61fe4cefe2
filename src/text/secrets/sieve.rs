//! Finds the few places where a secret may be, at one table look-up a byte.
//!
//! This is the shift-or search, run on sixteen groups of four-byte clues at once. A group also
//! matches any mixture of its clues; that costs a closer look and nothing else.

use crate::text::scan::Scan;

/// Letter case is ignored, and `?` is any byte. Every name and prefix that the rules know must
/// hold a clue, which the tests check by masking each of them.
const CLUES: [&str; 16] = [
    "://?",
    "key?",
    "oken",
    "cret",
    "pass",
    "pw??",
    "auth",
    "arer",
    "ooki",
    "dent sig= atur",
    "eyj?",
    "ghp_ gho_ ghu_ ghs_ ghr_ gsk_",
    "sk-? sk_? rk_? hf_?",
    "akia asia aiza xai- xox? xapp",
    "_pat lpat hpat npm_ _v1_ hsec",
    "ya29 pypi sg.? ocsp curl ooks",
];

/// A clear bit says that a byte may stand at that place in that group: 16 bits for each place.
#[expect(clippy::indexing_slicing, reason = "evaluated by the compiler")]
static TABLE: [u64; 256] = {
    let mut table = [u64::MAX; 256];
    let mut group = 0;
    while group < CLUES.len() {
        let clues = CLUES[group].as_bytes();
        let mut at = 0;
        while at < clues.len() {
            let mut byte = 0;
            while at % 5 < 4 && byte < 256 {
                if clues[at] == b'?' || clues[at] == (byte as u8).to_ascii_lowercase() {
                    table[byte] &= !(1 << (at % 5 * 16 + group));
                }
                byte += 1;
            }
            at += 1;
        }
        group += 1;
    }
    table
};

/// Where the first clue at or after `from` starts.
pub(super) fn next(text: &[u8], from: usize) -> Option<usize> {
    let mut state = u64::MAX;
    let last = text.cut(from).1.iter().position(|&byte| {
        state = (state << 16) | TABLE.get(usize::from(byte)).copied().unwrap_or(u64::MAX);
        state < 0xffff << 48
    })?;
    Some(from.saturating_add(last).saturating_sub(3))
}
