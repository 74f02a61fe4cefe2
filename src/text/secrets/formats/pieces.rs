//! The notation of a key format.
//!
//! | Piece | Meaning |
//! |---|---|
//! | `{a36}`, `{a20-40}`, `{a20+}` | A run of an alphabet: as much as there is, within these lengths |
//! | `^` | What came before is only the context, and stays |
//! | `?`, first | Names look like this too, so the key must look made up |
//! | Anything else | Itself |

#![expect(
    clippy::indexing_slicing,
    clippy::arithmetic_side_effects,
    reason = "the compiler reads every line of the table with this code"
)]

/// Each alphabet's letter and its members, where `a-z` is a range.
const ALPHABETS: [(u8, &str); 11] = [
    (b'd', "0-9"),
    (b'h', "0-9a-fA-F"),
    (b'U', "0-9A-Z"),
    (b'a', "0-9A-Za-z"),
    (b'w', "0-9A-Za-z_"),
    (b'u', "0-9A-Za-z_-"),
    (b'j', "0-9A-Za-z_.-"),
    (b'z', "0-9A-Za-z_.=~-"),
    (b'b', "0-9A-Za-z+/="),
    (b'x', "0-9A-Za-z+/=_-"),
    (b'p', "0-9A-Za-z+/=_,@%-"),
];

/// A set of bytes: one bit of [`MEMBERS`].
#[derive(Clone, Copy)]
pub(super) struct Alphabet(u16);

/// For each byte, the alphabets that hold it.
static MEMBERS: [u16; 256] = {
    let mut table = [0; 256];
    let mut index = 0;
    while index < ALPHABETS.len() {
        let mut members = ALPHABETS[index].1.as_bytes();
        while let [first, ..] = *members {
            let (mut byte, last) =
                (first, if let [_, b'-', last, ..] = *members { last } else { first });
            members = members.split_at(if first == last { 1 } else { 3 }).1;
            while byte <= last {
                table[byte as usize] |= 1 << index;
                byte += 1;
            }
        }
        index += 1;
    }
    table
};

impl Alphabet {
    pub(super) const fn named(letter: u8) -> Self {
        let mut index = 0;
        while ALPHABETS[index].0 != letter {
            index += 1;
        }
        Self(1 << index)
    }

    pub(super) const fn holds(self, byte: u8) -> bool {
        MEMBERS[byte as usize] & self.0 != 0
    }
}

#[derive(Clone, Copy)]
pub(super) enum Piece {
    Byte(u8),
    Run { alphabet: Alphabet, least: usize, most: usize },
    MaskStarts,
}

/// Whether a format has the mark `?`, and its pieces.
pub(super) const fn parts(format: &str) -> (bool, &[u8]) {
    match format.as_bytes() {
        [b'?', pieces @ ..] => (true, pieces),
        pieces => (false, pieces),
    }
}

/// The first piece, and the rest.
pub(super) const fn first(pieces: &[u8]) -> Option<(Piece, &[u8])> {
    Some(match pieces {
        [] => return None,
        [b'^', rest @ ..] => (Piece::MaskStarts, rest),
        [b'{', letter, lengths @ ..] => {
            let (least, rest) = number(lengths);
            let (most, rest) = match rest {
                [b'+', rest @ ..] => (usize::MAX, rest),
                [b'-', rest @ ..] => number(rest),
                _ => (least, rest),
            };
            (Piece::Run { alphabet: Alphabet::named(*letter), least, most }, rest.split_at(1).1)
        }
        [byte, rest @ ..] => (Piece::Byte(*byte), rest),
    })
}

const fn number(mut text: &[u8]) -> (usize, &[u8]) {
    let mut value = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        (value, text) = (value * 10 + (*digit - b'0') as usize, rest);
    }
    (value, text)
}

/// The length of the shortest key of a format.
pub(super) const fn shortest(mut pieces: &[u8]) -> usize {
    let mut length = 0;
    while let Some((piece, rest)) = first(pieces) {
        length += match piece {
            Piece::Byte(_) => 1,
            Piece::Run { least, .. } => least,
            Piece::MaskStarts => 0,
        };
        pieces = rest;
    }
    length
}

/// What a key has before its first fixed sign, such as the digits before Telegram's colon.
#[derive(Clone, Copy)]
pub(super) struct Lead {
    pub(super) least: u8,
    pub(super) most: u8,
    /// Whether it may hold other signs, and so start before the last word.
    pub(super) has_signs: bool,
    /// `None` for a key that is one word.
    pub(super) sign: Option<u8>,
    /// The byte after the sign, if that is fixed.
    pub(super) after_sign: Option<u8>,
}

pub(super) const fn lead(mut pieces: &[u8]) -> Lead {
    let mut lead = Lead { least: 0, most: 0, has_signs: false, sign: None, after_sign: None };
    while let Some((piece, rest)) = first(pieces) {
        let (least, most) = match piece {
            Piece::Byte(sign) if !sign.is_ascii_alphanumeric() => {
                let after_sign =
                    if let Some((Piece::Byte(byte), _)) = first(rest) { Some(byte) } else { None };
                return Lead { sign: Some(sign), after_sign, ..lead };
            }
            Piece::Byte(_) => (1, 1),
            Piece::Run { alphabet, least, most } => {
                lead.has_signs |= alphabet.holds(b'-') || alphabet.holds(b'/');
                (least as u8, most as u8)
            }
            Piece::MaskStarts => (0, 0),
        };
        (lead.least, lead.most, pieces) =
            (lead.least.saturating_add(least), lead.most.saturating_add(most), rest);
    }
    lead
}
