//! The stop contract: trailers, fields, required ids and diagnostics.

use serde_json::{Value, json};

use super::compare::{misread, misspelt};
use super::{Line, Suite};
use crate::rules::stop::contract::{Contract, reconcile_ids};
use crate::rules::stop::trailer::{self, Trailer};
use crate::{StopDiagnostic, StopSource};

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
    let suite = Suite {
        file: "parse_stop_fields",
        explains: &[("P3 P4 P5", "fields marker_found error")],
        untagged: &[("P3", "random-83"), ("P4", "random-61")],
        mistakes: &[
            ("the marker is not known", &misspelt("/text", "STOP_FIELDS_JSON", "STOP")),
            ("a fence is not known", &misspelt("/text", "```json", "```text")),
        ],
    };
    suite.compare(|vector| {
        let (fields, found, error) = match trailer::parse(vector["input"]["text"].as_str().unwrap())
        {
            Trailer::Absent => (None, false, None),
            Trailer::Fields(fields) => (Some(fields), true, None),
            Trailer::InvalidJson => (None, true, Some("invalid JSON")),
            Trailer::NotAnObject => (None, true, Some("expected a JSON object")),
        };
        Line::of(
            &json!({"fields": fields, "marker_found": found, "error": error}),
            &vector["expected"],
        )
    });
}

#[test]
fn resolve_stop_contract() {
    let suite = Suite {
        file: "resolve_stop_contract",
        explains: &[
            ("P1 P2 P3 P4 P7", "stop_source stop_fields_source stop_fields_fallback_used"),
            ("P1", "challenge_coverage"),
            ("P1 P2 P3 P4 P6", "structured_stop_violation contract_diagnostic"),
            (
                "P2 P3 P4 P6 P7",
                "challenge_coverage requirement_audit truth_claims \
                 required_requirement_ids failed_approach stuck_declaration \
                 stop_key_normalization_count",
            ),
            ("P8", "failed_approach"),
        ],
        untagged: &[
            (
                "P1",
                "P8-dropped-without-warning random-8 random-29 random-72 random-80 random-102 random-113 random-133 \
                 random-135 random-138 random-150 random-192 random-199",
            ),
            ("P2", "random-19 random-140 random-175 random-181"),
            (
                "P6",
                "random-0 random-46 random-83 random-89 random-112 random-133 random-137 \
                 random-176 random-177 random-189",
            ),
            ("P7", "edge-20 random-16 random-145 random-161 random-172"),
        ],
        mistakes: &[
            ("a trailer is never accepted", &misread("/allow_message_fallback", json!(false))),
            (
                "stop fields are never required",
                &misread("/require_structured_stop_payload", json!(false)),
            ),
            ("claims are not read", &misread("/payload/truth_claims", json!(null))),
        ],
    };
    suite.compare(|vector| {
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
        if has_wrong_type(&vector["expected"]) {
            return Line::skipped();
        }
        Line::of(&without_spacing(ours), &without_spacing(expected))
    });
}

#[test]
fn required_ids() {
    let suite = Suite {
        file: "reconcile_ids",
        explains: &[("P9", "ids")],
        mistakes: &[(
            "the policy's ids are not read",
            &misread("/session_required_ids", json!([])),
        )],
        ..Suite::default()
    };
    suite.compare(|vector| {
        let ids = |key: &str| {
            serde_json::from_value::<Vec<String>>(vector["input"][key].clone()).unwrap()
        };
        let (ids, warning) = reconcile_ids(&ids("session_required_ids"), &ids("stop_required_ids"));
        let expected = &vector["expected"];
        Line::of(
            &json!({"ids": ids, "warns": warning.is_some()}),
            &json!({"ids": expected["ids"], "warns": !expected["warning"].is_null()}),
        )
    });
}

#[test]
fn stop_diagnostic() {
    let suite = Suite {
        file: "stop_diagnostic",
        mistakes: &[("a rejected trailer is not noticed", &misread("/kind", json!("none")))],
        ..Suite::default()
    };
    suite.compare(|vector| {
        let has_trailer = vector["input"]["kind"].as_str().unwrap().ends_with("fallback_rejected");
        let ours = codes(&StopDiagnostic::new(has_trailer));
        Line::of(&json!({"codes": ours}), &json!({"codes": recorded_codes(&vector["expected"])}))
    });
}
