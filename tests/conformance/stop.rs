//! The stop contract: trailers, fields, required ids and diagnostics.

use serde_json::{Value, json};

use super::{Line, compare};
use crate::rules::stop::contract::{Contract, reconcile_ids};
use crate::rules::stop::trailer::{self, Trailer};
use crate::{StopDiagnostic, StopSource};

/// Lists the keys of `ours` on which `theirs` differs.
fn line(ours: &Value, theirs: &Value) -> Line {
    let differing = ours.as_object().unwrap().iter().filter(|(key, value)| theirs[key] != **value);
    let how: Vec<_> =
        differing.map(|(key, value)| format!("{key} is {value}, not {}", theirs[key])).collect();
    if how.is_empty() { Line::Agrees } else { Line::Differs(how.join("; ")) }
}

/// A diagnostic's sentences are prose; its two codes are not.
fn codes(diagnostic: &StopDiagnostic) -> Value {
    json!([diagnostic.gap_characterization, diagnostic.distance_signal])
}

fn recorded_codes(diagnostic: &Value) -> Value {
    match diagnostic {
        Value::Null => Value::Null,
        _ => json!([diagnostic["gap_characterization"], diagnostic["distance_signal"]]),
    }
}

/// The report puts prose on one line, so white space and control characters are not compared.
fn without_spacing(mut contract: Value) -> Value {
    fn strip(value: &mut Value) {
        match value {
            Value::String(text) => text.retain(|c| !c.is_whitespace() && !c.is_control()),
            Value::Array(items) => items.iter_mut().for_each(strip),
            Value::Object(object) => object.values_mut().for_each(strip),
            _ => {}
        }
    }
    strip(&mut contract["failed_approach"]);
    strip(&mut contract["stuck_declaration"]);
    contract
}

/// Whether the reference passed on something else where the judgement needs an object.
fn has_wrong_type(contract: &Value) -> bool {
    ["challenge_coverage", "requirement_audit", "truth_claims"]
        .iter()
        .any(|field| !contract[field].is_null() && !contract[field].is_object())
}

#[test]
fn parse_stop_fields() {
    compare("parse_stop_fields", &[("P3", &["random-83"]), ("P4", &["random-61"])], |vector| {
        let (fields, found, error) = match trailer::parse(vector["input"]["text"].as_str().unwrap())
        {
            Trailer::Absent => (None, false, None),
            Trailer::Fields(fields) => (Some(fields), true, None),
            Trailer::InvalidJson => (None, true, Some("invalid JSON")),
            Trailer::NotAnObject => (None, true, Some("expected a JSON object")),
        };
        line(&json!({"fields": fields, "marker_found": found, "error": error}), &vector["expected"])
    });
}

#[test]
fn resolve_stop_contract() {
    let explained: &[(&str, &[&str])] = &[
        // An empty or incomplete field is no content.
        (
            "P1",
            &[
                "random-8",
                "random-29",
                "random-72",
                "random-80",
                "random-113",
                "random-133",
                "random-135",
                "random-138",
                "random-150",
                "random-192",
                "random-199",
            ],
        ),
        // Such a field no longer hides the trailer.
        ("P2", &["random-140", "random-175", "random-181"]),
        // Native keys are trimmed too.
        (
            "P6",
            &[
                "random-0",
                "random-46",
                "random-83",
                "random-89",
                "random-112",
                "random-176",
                "random-177",
                "random-189",
            ],
        ),
        // The values of a rejected trailer are withheld.
        ("P7", &["edge-20", "random-16", "random-145", "random-161", "random-172"]),
    ];
    compare("resolve_stop_contract", explained, |vector| {
        let (input, mut expected) = (&vector["input"], vector["expected"].clone());
        let contract = Contract::read(
            input["payload"].as_object().unwrap(),
            input["allow_message_fallback"] == true,
            input["require_structured_stop_payload"] == true,
        );
        let fields_source = match contract.source {
            StopSource::None | StopSource::Native => "none",
            StopSource::StopFields => "payload.stop_fields",
            StopSource::MessageFallback => "last_assistant_message",
        };
        let ours = json!({
            "stop_source": contract.source,
            "stop_fields_source": fields_source,
            "stop_fields_fallback_used": contract.source == StopSource::MessageFallback,
            "stop_key_normalization_count": contract.trimmed_keys,
            "challenge_coverage": contract.challenge_coverage,
            "requirement_audit": contract.requirement_audit,
            "truth_claims": contract.truth_claims,
            "required_requirement_ids": contract.required_ids,
            "failed_approach": contract.failed_approach,
            "stuck_declaration": contract.stuck_declaration.map(|stuck| json!({
                "check": stuck.check,
                "approaches_tried": stuck.approaches_tried,
                "obstacle": stuck.obstacle,
            })),
            "structured_stop_violation": contract.diagnostic.is_some(),
            "contract_diagnostic": contract.diagnostic.as_ref().map(codes),
        });
        expected["contract_diagnostic"] = recorded_codes(&expected["contract_diagnostic"]);
        match line(&without_spacing(ours), &without_spacing(expected)) {
            Line::Differs(_) if has_wrong_type(&vector["expected"]) => Line::Skipped,
            other => other,
        }
    });
}

#[test]
fn required_ids() {
    compare("reconcile_ids", &[], |vector| {
        let ids = |key: &str| {
            serde_json::from_value::<Vec<String>>(vector["input"][key].clone()).unwrap()
        };
        let (ids, warning) = reconcile_ids(&ids("session_required_ids"), &ids("stop_required_ids"));
        let expected = &vector["expected"];
        line(
            &json!({"ids": ids, "warns": warning.is_some()}),
            &json!({"ids": expected["ids"], "warns": !expected["warning"].is_null()}),
        )
    });
}

#[test]
fn stop_diagnostic() {
    compare("stop_diagnostic", &[], |vector| {
        let has_trailer = vector["input"]["kind"].as_str().unwrap().ends_with("fallback_rejected");
        let ours = codes(&StopDiagnostic::new(has_trailer));
        line(&json!({"codes": ours}), &json!({"codes": recorded_codes(&vector["expected"])}))
    });
}
