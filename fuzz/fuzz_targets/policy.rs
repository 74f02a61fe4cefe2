//! A policy's text. One that loads must also run.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    match curbline::Policy::from_json(text) {
        Ok(policy) => curbline_fuzz::exercise(&policy, None),
        Err(error) => assert!(!error.code().is_empty()),
    }
});
