//! Keys that a JSON text gives twice.
//!
//! A parser keeps the last value without a word, so a second `refuseCommands` further down in a
//! policy would switch off the first.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::base::error::Problem;
use crate::text::quote;

/// `text` must be valid JSON.
pub(crate) fn check_no_key_twice(text: &str) -> Result<(), Problem> {
    serde_json::from_str(text)
        .map(|Distinct| ())
        .map_err(|error| Problem::new("invalid_json", error.to_string()).help("join the two"))
}

struct Distinct;

impl<'de> Deserialize<'de> for Distinct {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Self)
    }
}

macro_rules! leaves {
    ($($visit:ident($($ty:ty)?)),*) => {$(
        fn $visit<E: Error>(self $(, _: $ty)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Distinct {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    leaves!(
        visit_unit(),
        visit_bool(bool),
        visit_u64(u64),
        visit_i64(i64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        let mut keys = serde_json::Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            if keys.contains_key(&key) {
                return Err(A::Error::custom(format_args!(
                    "the key {} is given twice",
                    quote(&key)
                )));
            }
            keys.insert(key, serde_json::Value::Null);
            entries.next_value::<Self>()?;
        }
        Ok(self)
    }
}
