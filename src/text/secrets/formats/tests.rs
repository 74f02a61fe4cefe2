//! Every line of the table, on random keys. No key is written here: scanners would flag the file.

use fastrand::Rng;

use super::pieces::{self, Piece};
use super::table::FORMATS;
use crate::text::{MASK, redact};

/// A key's context, and the key.
fn sample(format: &str, rng: &mut Rng) -> (String, String) {
    let (mut context, mut key) = (String::new(), String::new());
    let (is_doubtful, mut rest) = pieces::parts(format);
    while let Some((piece, later)) = pieces::first(rest) {
        rest = later;
        match piece {
            Piece::Byte(byte) => key.push(byte.into()),
            Piece::MaskStarts => context = std::mem::take(&mut key),
            Piece::Run { alphabet, least, most } => {
                // No issuer's keys are so short that chance could spell words in them.
                let least = if is_doubtful { least.max(32).min(most) } else { least };
                let members: Vec<u8> = (0..128).filter(|&byte| alphabet.holds(byte)).collect();
                let length =
                    if rng.bool() { least } else { rng.usize(least..=most.min(least + 60)) };
                key.extend((0..length).map(|_| char::from(members[rng.usize(..members.len())])));
            }
        }
    }
    (context, key)
}

#[test]
fn every_format_is_masked_whole_wherever_it_stands() {
    const PLACES: [(&str, &str); 8] = [
        ("", ""),
        ("", "\n"),
        ("12:00:01 INFO using ", " for the upload"),
        ("{\"log\":\"first\\n", "\\nlast\"}"),
        ("['", "']"),
        ("\x1b[1;32m", "\x1b[0m"),
        ("é (", ")"),
        ("https://a.invalid/?q=a%20", "&page=2"),
    ];
    let mut rng = Rng::with_seed(1);
    let mut missed = Vec::new();
    for format in FORMATS {
        for (before, after) in PLACES.iter().cycle().take(120) {
            let (context, key) = sample(format, &mut rng);
            // Each alignment to the blocks in which the text is read.
            let margin = " ".repeat(rng.usize(..16));
            let stop = &key[key.trim_end_matches(['.', ',']).len()..];
            let text = format!("{margin}{before}{context}{key}{after}");
            if redact(&text) != format!("{margin}{before}{context}{MASK}{stop}{after}") {
                missed.push(format!("{format}: {text:?} became {:?}", redact(&text)));
                break;
            }
        }
    }
    assert!(missed.is_empty(), "\n{}", missed.join("\n"));
}

#[test]
fn no_format_is_listed_twice() {
    for (index, format) in FORMATS.iter().enumerate() {
        assert!(!FORMATS[..index].contains(format), "{format}");
    }
}

#[test]
fn encoded_data_holds_no_key() {
    let mut rng = Rng::with_seed(2);
    for signs in ["+/", "-_"] {
        let alphabet: Vec<char> =
            ('A'..='Z').chain('a'..='z').chain('0'..='9').chain(signs.chars()).collect();
        let data: String = (0..500_000).map(|_| alphabet[rng.usize(..64)]).collect();
        assert!(!redact(&data).contains(MASK));
    }
}
