//! Text as a URL, as a part of one and as a host pattern.

#![no_main]

use std::sync::LazyLock;

use curbline::{Call, Policy};
use curbline_fuzz::{allows, refusing};
use serde_json::json;

static OURS: LazyLock<Policy> =
    LazyLock::new(|| refusing(json!({ "hosts": "*" }), json!({ "hosts": "*.ours.test" })).unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let fetch = |url: String| Call::new("fetch", json!({ "url": url }));
    allows(&OURS, fetch(text.into()));
    allows(&OURS, Call::new("run", json!({ "command": ["curl", text] })));
    if let Some(policy) = refusing(json!({ "hosts": text }), json!(null)) {
        allows(&policy, fetch("https://a.test".into()));
    }

    // Neither a user's name nor a path changes the host.
    let user = text.replace(['/', '\\', '?', '#'], "");
    assert!(!allows(&OURS, fetch(format!("https://{user}@evil.test/{text}"))));
});
