//! A path pattern, and on the next line a shell word that may be a glob too.

#![no_main]

use curbline_fuzz::{allows, bash, refusing};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((pattern, word)) = text.split_once('\n') else { return };
    let (all, listed) = (json!({ "reads": "**" }), json!({ "reads": pattern }));
    let policies = [
        refusing(all.clone(), json!(null)),
        refusing(all, listed.clone()),
        refusing(listed, json!(null)),
    ];
    let [Some(any), Some(unless), Some(when)] = policies else { return };
    let refuses = |policy| !allows(policy, bash(&format!("cat {word}")));
    let (reads, is_excused, matches) = (refuses(&any), !refuses(&unless), refuses(&when));

    // What a pattern surely covers, it may match. A listing, and a glob that could only expand to
    // what the shell passes over, are excused more readily than they match.
    let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./~_".contains(&byte));
    assert!(!(is_plain && reads && is_excused) || matches);
});
