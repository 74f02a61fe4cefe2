//! JSON Schemas of the wire types, from which the policy's schema and the TypeScript types are made.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use super::parts::Settings;

/// The schema of a policy.
pub fn policy() -> Value {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<Settings>().to_value()
}

/// The types that a host passes in, by their Rust names.
pub fn inputs() -> Map<String, Value> {
    let mut generator = SchemaSettings::draft07().for_deserialize().into_generator();
    generator.subschema_for::<Settings>();
    generator.subschema_for::<crate::Call>();
    generator.subschema_for::<crate::ToolResult>();
    generator.subschema_for::<crate::Turn>();
    generator.subschema_for::<crate::Command>();
    generator.subschema_for::<crate::EventFilter>();
    generator.subschema_for::<crate::Exposure>();
    generator.take_definitions(false)
}

/// The types that a host gets back, by their Rust names.
pub fn outputs() -> Map<String, Value> {
    let mut generator = SchemaSettings::draft07().for_serialize().into_generator();
    generator.subschema_for::<crate::Verdict>();
    generator.subschema_for::<crate::Event>();
    generator.subschema_for::<crate::Inspection>();
    generator.subschema_for::<crate::InspectionTool>();
    generator.subschema_for::<crate::Verification>();
    generator.subschema_for::<crate::Cycle>();
    generator.subschema_for::<crate::GroupInspection>();
    generator.subschema_for::<crate::EventReport>();
    generator.subschema_for::<crate::Problem>();
    generator.subschema_for::<crate::Pack>();
    generator.take_definitions(false)
}
