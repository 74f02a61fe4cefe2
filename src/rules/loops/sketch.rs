//! A small, bounded memory of the lines that agents have seen and sent.
//!
//! Comparing whole results misses a loop in which one line changes, and keeping the results would
//! take megabytes. So lines go into a Bloom filter. When it is full enough to err too often, it
//! becomes the older of two, and the one before it is forgotten. Forgetting only makes old lines
//! look new, which stops nobody.

use serde::{Deserialize, Serialize};

use crate::base::{Window, hash};

/// Two filters of this size hold the last 1,200 to 2,400 lines in 3 KB.
const BYTES: usize = 1536;
/// With a quarter of its bits set, a filter takes one new line in 64 for a known one.
const FULL_BITS: u16 = BYTES as u16 * 2;
/// What is read of one text. The rest counts as unseen.
const MOST_LINES: usize = 400;
pub(super) const MOST_BYTES: usize = 32 * 1024;

type Filter = Window<u8, BYTES>;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Sketch {
    recent: Filter,
    older: Filter,
    /// The bits that are set in `recent`.
    bits: u16,
}

/// The three bits of a filter that stand for `piece`, each as a byte's index and a mask.
fn places(piece: u64) -> [(usize, u8); 3] {
    let place =
        |part: u64| ((part as u16 as usize).wrapping_mul(BYTES) >> 16, 1 << (part >> 16 & 7));
    [place(piece), place(piece >> 20), place(piece >> 40)]
}

impl Sketch {
    pub(super) fn has(&self, piece: u64) -> bool {
        let places = places(piece);
        let holds = |filter: &Filter| {
            let bytes = filter.bytes();
            places.iter().all(|(at, mask)| bytes.get(*at).is_some_and(|byte| byte & mask != 0))
        };
        holds(&self.recent) || holds(&self.older)
    }

    /// Takes in `pieces`, and counts those that it did not hold before.
    pub(super) fn take_in(&mut self, pieces: &[u64]) -> usize {
        let unseen = pieces.iter().filter(|piece| !self.has(**piece)).count();
        if self.bits >= FULL_BITS {
            (self.older, self.bits) = (std::mem::take(&mut self.recent), 0);
        }
        let bytes = self.recent.filled();
        for (at, mask) in pieces.iter().flat_map(|piece| places(*piece)) {
            if let Some(byte) = bytes.get_mut(at) {
                self.bits = self.bits.saturating_add((*byte & mask == 0).into());
                *byte |= mask;
            }
        }
        unseen
    }

    /// Takes in one piece, and says whether it held it before.
    pub(super) fn recalls(&mut self, piece: u64) -> bool {
        self.take_in(&[piece]) == 0
    }
}

/// Adds a hash of each line of `text` that is not blank, and says whether all of it was read.
/// A backslash ends a line too, since text inside JSON has `\n` in the place of a line break.
pub(super) fn add_lines(text: &str, seed: u64, lines: &mut Vec<u64>) -> bool {
    let mut rest = text.as_bytes().get(..MOST_BYTES).unwrap_or(text.as_bytes());
    while !rest.is_empty() && lines.len() < MOST_LINES {
        let end = memchr::memchr2(b'\n', b'\\', rest).unwrap_or(rest.len());
        let line = unnumbered(rest.get(..end).unwrap_or(rest).trim_ascii());
        if !line.is_empty() {
            lines.push(hash::mix(seed, line));
        }
        rest = rest.get(end.saturating_add(1)..).unwrap_or_default();
    }
    rest.is_empty() && text.len() <= MOST_BYTES
}

/// A line less the number that a viewer puts before it, which every edit above it changes.
fn unnumbered(line: &[u8]) -> &[u8] {
    let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
    match line.get(digits..) {
        // The last of these is an arrow.
        Some(
            [b'\t' | b'|', rest @ ..] | [b':', b' ', rest @ ..] | [0xE2, 0x86, 0x92, rest @ ..],
        ) if digits > 0 => rest.trim_ascii(),
        // A blank line with its number.
        Some([] | [b':']) => &[],
        _ => line,
    }
}
