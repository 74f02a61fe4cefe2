//! A blob as it is, and again with its checksum mended, so that absurd contents are reached.

#![no_main]

use curbline::Effect;
use curbline_fuzz::{POLICIES, bash, exercise};
use xxhash_rust::xxh64::xxh64;

fn mended(blob: &[u8]) -> Vec<u8> {
    let body = &blob[..blob.len().saturating_sub(8)];
    [body, &xxh64(body, 0).to_le_bytes()].concat()
}

libfuzzer_sys::fuzz_target!(
    init: {
        let real = curbline::decide(&POLICIES[0], None, &bash("ls")).unwrap().state;
        assert_eq!(mended(&real), real, "the checksum has changed, so this target reaches nothing");
    },
    |blob: &[u8]| try_blob(blob)
);

fn try_blob(blob: &[u8]) {
    for blob in [blob.to_vec(), mended(blob)] {
        for policy in POLICIES.iter() {
            let outcome = curbline::decide(policy, Some(&blob), &bash("ls")).unwrap();
            if outcome.verdict.code == "state_inconsistent" {
                assert_eq!((outcome.verdict.effect, &outcome.state), (Effect::Halt, &blob));
            } else if curbline::inspect(policy, Some(&blob)).is_ok() {
                // `decide` reads only the slices that it needs, and `inspect` reads all.
                exercise(policy, Some(blob.clone()));
            }
        }
    }
}
