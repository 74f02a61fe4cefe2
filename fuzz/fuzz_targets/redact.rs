//! Redacting twice gives what redacting once does.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let once = curbline::redact(text);
    assert_eq!(curbline::redact(&once), once);
});
