//! Finds the few places where a secret may be, at one table look-up a byte.
//!
//! This is the shift-or search, run on sixteen groups of four-byte clues at once. A group also
//! matches any mixture of its clues; that costs a closer look and nothing else.

use crate::text::scan::Scan;

/// Letter case is ignored, and `?` is any byte. Every name and prefix that the rules know must
/// hold a clue, which the tests check by masking each of them.
const CLUES: [&str; 16] = [
    "://? sg.?",
    "key?",
    "oken",
    "cret",
    "pass riad",
    "pw??",
    "auth",
    "arer",
    "ooki ysql",
    "eden sig= gnat",
    "eyj? xox?",
    "ghp_ gho_ ghu_ ghs_ ghr_ gsk_",
    "sk-? sk_? rk_? hf_?",
    "akia asia aiza xai- xapp",
    "_pat lpat hpat npm_ _v1_ hsec",
    "ya29 pypi ocsp curl ooks",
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
#[inline(never)]
pub(super) fn next(text: &[u8], from: usize) -> Option<usize> {
    /// A state is below this when some group has matched in all four places.
    const MATCHED: u64 = 0xffff << 48;
    let step = |state: u64, byte: u8| (state << 16) | TABLE.get(usize::from(byte)).unwrap_or(&0);
    let (mut rest, mut state) = (text.cut(from).1, u64::MAX);
    // One branch serves eight bytes; the block with a match is then read again.
    while let Some((block, next)) = rest.split_first_chunk::<8>() {
        let (mut after, mut all) = (state, u64::MAX);
        for &byte in block {
            after = step(after, byte);
            all &= after;
        }
        if all < MATCHED {
            break;
        }
        (rest, state) = (next, after);
    }
    let last = rest.iter().position(|&byte| {
        state = step(state, byte);
        state < MATCHED
    })?;
    Some(text.offset_of(rest).saturating_add(last).saturating_sub(3))
}
