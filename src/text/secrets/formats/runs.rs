//! Finds the long runs of text that could hold a key, eight bytes at a step.

use crate::text::scan::Scan;

/// Any run of this many bytes holds two whole, aligned blocks of eight.
pub(super) const LONG: usize = 23;

const ONES: u64 = u64::MAX / 255;
const TOPS: u64 = ONES * 0x80;

/// The top bit of each byte of `block` that is `least` or more. A byte past ASCII may spoil the
/// answer for its neighbour, but it spoils its block anyway.
#[inline(always)]
const fn from(block: u64, least: u8) -> u64 {
    block.wrapping_add(ONES.wrapping_mul(0x80_u64.wrapping_sub(least as u64)))
}

/// What starts with the first two neighbouring blocks that have no blank, quote or bracket, and
/// are more than a path or a long name.
#[inline(never)]
pub(super) fn next(text: &[u8]) -> Option<&[u8]> {
    let mut rest = text;
    // Of two neighbours, one is the second of these two blocks. That alone turns most text away.
    while let Some((blocks, later)) = rest.split_first_chunk::<16>() {
        if is_solid(block(blocks, 8)) {
            let at = text.offset_of(rest);
            if is_solid(block(blocks, 0)) && looks_issued(text, at) {
                return Some(rest);
            }
            if is_solid(block(later, 0)) && looks_issued(text, at.saturating_add(8)) {
                return Some(rest.cut(8).1);
            }
        }
        rest = later;
    }
    None
}

#[inline(always)]
fn block(text: &[u8], at: usize) -> u64 {
    text.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |block| u64::from_le_bytes(*block))
}

#[inline(always)]
fn is_solid(block: u64) -> bool {
    from(block, b'+') & !from(block, 0x7f) & !block & TOPS == TOPS
}

/// Whether the two blocks at `at` are one word, or there are digits and capitals about them. A
/// random key of 20 characters fails both tests once in 50,000, and a longer one far more seldom.
#[inline(never)]
fn looks_issued(text: &[u8], at: usize) -> bool {
    const FEWEST_MARKED: u32 = 3;
    let marked = |block: u64| {
        (from(block, b'0') & !from(block, b':') | from(block, b'A') & !from(block, b'['))
            & !block
            & TOPS
    };
    let is_word =
        |block: u64| marked(block) | from(block, b'a') & !from(block, b'{') & TOPS == TOPS;
    let (first, second) = (block(text, at), block(text, at.saturating_add(8)));
    // At the ends of the text, the blocks beside them overlap them.
    let before = block(text, at.saturating_sub(8));
    let after = block(text, at.saturating_add(16).min(text.len().saturating_sub(8)));
    let all = marked(before) >> 3 | marked(first) >> 2 | marked(second) >> 1 | marked(after);
    all.count_ones() >= FEWEST_MARKED || is_word(first) && is_word(second)
}
