//! JSON to WIT values and back, led by the component's own types.
//!
//! No field is listed here, so a WIT name that differs from its JSON name fails the replay.

use serde_json::{Map, Value, json};
use wasmtime::component::{Type, Val};
use wasmtime::{Result, bail, format_err};

/// The fields and parameters of the WIT type `json`. At run time that is only a string.
const JSON_IN: [&str; 4] = ["args", "data", "payload", "source"];
const JSON_OUT: [&str; 2] = ["data", "input-schema"];

pub fn to_wit(name: &str, value: &Value, ty: &Type) -> Result<Val> {
    let misfit = || format_err!("`{name}` cannot be {value}");
    Ok(match (ty, value) {
        (Type::Option(_), Value::Null) => Val::Option(None),
        (Type::Option(option), _) => Val::Option(Some(to_wit(name, value, &option.ty())?.into())),
        (Type::String, _) if JSON_IN.contains(&name) => Val::String(value.to_string()),
        (Type::String, Value::String(text)) => Val::String(text.clone()),
        (Type::Bool, Value::Bool(flag)) => Val::Bool(*flag),
        (Type::U16, _) => Val::U16(value.as_u64().ok_or_else(misfit)?.try_into()?),
        (Type::U32, _) => Val::U32(value.as_u64().ok_or_else(misfit)?.try_into()?),
        (Type::U64, _) => Val::U64(value.as_u64().ok_or_else(misfit)?),
        (Type::S64, _) => Val::S64(value.as_i64().ok_or_else(misfit)?),
        (Type::Float64, _) => Val::Float64(value.as_f64().ok_or_else(misfit)?),
        (Type::Enum(cases), Value::String(word)) => {
            let case = cases.names().find(|case| snake(case) == *word).ok_or_else(misfit)?;
            Val::Enum(case.into())
        }
        (Type::List(_), Value::Null) => Val::List(Vec::new()),
        (Type::List(list), Value::String(hex)) if list.ty() == Type::U8 => {
            Val::List(from_hex(hex)?.into_iter().map(Val::U8).collect())
        }
        (Type::List(list), Value::Array(items)) => Val::List(
            items.iter().map(|item| to_wit(name, item, &list.ty())).collect::<Result<_>>()?,
        ),
        (Type::Tuple(tuple), Value::Array(items)) => Val::Tuple(
            items
                .iter()
                .zip(tuple.types())
                .map(|(item, ty)| to_wit("", item, &ty))
                .collect::<Result<_>>()?,
        ),
        (Type::Record(record), Value::Object(object)) => {
            let mut rest = object.clone();
            let fields = record.fields().map(|field| {
                let value = rest.remove(&camel(field.name)).unwrap_or_default();
                Ok((field.name.to_owned(), to_wit(field.name, &value, &field.ty)?))
            });
            let fields = fields.collect::<Result<_>>()?;
            if let Some(key) = rest.keys().next() {
                bail!("`{name}` has no field `{key}`");
            }
            Val::Record(fields)
        }
        (Type::Variant(variant), Value::Object(object)) if name == "command" => {
            let mut rest = object.clone();
            let tag = rest.remove("type").unwrap_or_default();
            let case = variant.cases().find(|case| tag == snake(case.name)).ok_or_else(misfit)?;
            let fields = to_wit(name, &rest.into(), &case.ty.ok_or_else(misfit)?)?;
            Val::Variant(case.name.into(), Some(fields.into()))
        }
        (Type::Variant(_), _) if name != "command" => {
            let (case, text) = match value {
                Value::String(text) => ("text", text.clone()),
                _ => ("json", value.to_string()),
            };
            Val::Variant(case.into(), Some(Val::String(text).into()))
        }
        _ => return Err(misfit()),
    })
}

pub fn to_json(name: &str, value: &Val) -> Value {
    match value {
        Val::Option(value) => value.as_ref().map_or(Value::Null, |value| to_json(name, value)),
        Val::String(text) if JSON_OUT.contains(&name) => serde_json::from_str(text).expect(name),
        Val::String(text) => json!(text),
        Val::Bool(flag) => json!(flag),
        Val::U8(number) => json!(number),
        Val::U32(number) => json!(number),
        Val::U64(number) => json!(number),
        Val::Enum(case) => json!(snake(case)),
        Val::List(items) if name == "state" => {
            let bytes = items.iter().filter_map(|item| to_json("", item).as_u64());
            json!(to_hex(&bytes.map(|byte| byte as u8).collect::<Vec<_>>()))
        }
        Val::List(items) => items.iter().map(|item| to_json(name, item)).collect(),
        Val::Record(fields) => {
            let fields = fields.iter().map(|(name, value)| (camel(name), to_json(name, value)));
            fields.filter(|(_, value)| !value.is_null()).collect::<Map<_, _>>().into()
        }
        _ => panic!("the interface returns no {value:?}"),
    }
}

pub fn to_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn from_hex(hex: &str) -> Result<Vec<u8>> {
    hex.as_bytes()
        .chunks(2)
        .map(|pair| Ok(u8::from_str_radix(str::from_utf8(pair)?, 16)?))
        .collect()
}

pub fn kebab(camel: &str) -> String {
    let letters = camel.chars().flat_map(|c| [c.is_uppercase().then_some('-'), Some(c)]);
    letters.flatten().collect::<String>().to_lowercase()
}

fn snake(kebab: &str) -> String {
    kebab.replace('-', "_")
}

pub fn camel(kebab: &str) -> String {
    let mut words = kebab.split('-');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}
