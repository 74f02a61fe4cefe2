//! Text as a tool's path, as a patch and as a shell line, through the packs.

#![no_main]

use std::sync::LazyLock;

use curbline::{Call, Policy};
use curbline_fuzz::{allows, bash};
use serde_json::json;

static PACKS: LazyLock<Policy> = LazyLock::new(|| {
    Policy::from_value(json!({ "extends": ["curbline:coding", "curbline:infra"] })).unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    allows(&PACKS, bash(text));
    allows(&PACKS, Call::new("apply_patch", json!({ "patch": text, "workdir": text })));

    // No folder hides the file, and neither does a later line.
    let path = format!("/app/{text}/.env");
    let is_device = text.contains("dev");
    assert!(is_device || !allows(&PACKS, Call::new("read_file", json!({ "path": path }))));
    assert!(!allows(&PACKS, bash(&format!("cat .env\n{text}"))));
});
