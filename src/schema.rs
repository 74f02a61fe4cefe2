//! JSON Schemas of the wire types, from which the policy's schema and the TypeScript types are made.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value};

use crate::input::{Limit, Named};
use crate::policy::{Section, Settings};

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
    generator.subschema_for::<crate::Problem>();
    generator.take_definitions(false)
}

/// Marks a struct as input: only the named fields are required.
pub(crate) fn input(required: &'static [&'static str]) -> impl FnMut(&mut Schema) {
    move |schema| {
        schema.insert("required".into(), required.into());
    }
}

impl<const MIN: u32, const MAX: u32> JsonSchema for Limit<MIN, MAX> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Limit{MIN}To{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "integer", "minimum": MIN, "maximum": MAX}, {"const": false}]})
    }
}

impl<T: JsonSchema> JsonSchema for Named<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Named{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object", "additionalProperties": generator.subschema_for::<T>()})
    }
}

impl<T: JsonSchema> JsonSchema for Section<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Section{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<T>(), {"const": false}]})
    }
}
