//! Reading only the JSON that every parser reads alike.

use std::fmt;

use contract_lang::limits::MAX_INTEGER;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use wording::quoted;

use crate::format::{Rejection, limits};

/// Parses a body. It refuses repeated keys, deep nesting, and every number but a plain, exact integer.
pub fn parse_body(bytes: &[u8]) -> Result<Value, Rejection> {
    Rejection::unless_within(bytes.len(), limits::BODY_BYTES, "bytes in the body")?;
    parse(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes), limits::JSON_DEPTH)
        .map_err(|error| Rejection::malformed("body", error))
}

/// Parses a file as strictly as a body, but of any length: indentation is not sent.
pub fn parse_file(text: &str) -> serde_json::Result<Value> {
    parse(text.as_bytes(), limits::JSON_DEPTH)
}

/// Parses strictly, with at most `levels` levels of arrays and objects.
pub(crate) fn parse(bytes: &[u8], levels: usize) -> serde_json::Result<Value> {
    let mut deserializer = serde_json::Deserializer::from_slice(bytes);
    let value = Strict { levels }.deserialize(&mut deserializer)?;
    deserializer.end()?;
    Ok(value)
}

/// Levels of arrays and objects in `value`.
pub(crate) fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

pub(crate) fn too_deep() -> String {
    format!("JSON may be nested {} levels deep at most", limits::JSON_DEPTH)
}

/// Builds a [`Value`], and refuses what parsers disagree on.
#[derive(Clone, Copy)]
struct Strict {
    /// The levels of arrays and objects that may still be opened.
    levels: usize,
}

impl Strict {
    /// The reader for the members of an array or an object.
    fn inner<E: Error>(self) -> Result<Self, E> {
        self.levels.checked_sub(1).map(|levels| Self { levels }).ok_or_else(|| E::custom(too_deep()))
    }
}

fn inexact<E: Error>() -> E {
    E::custom("a number must be a plain integer within ±(2^53−1), so send any other as a string; found one that is not")
}

impl<'de> DeserializeSeed<'de> for Strict {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Strict {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Value, E> {
        if (-MAX_INTEGER..=MAX_INTEGER).contains(&number) { Ok(number.into()) } else { Err(inexact()) }
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Value, E> {
        self.visit_i64(number.try_into().map_err(|_| inexact())?)
    }

    /// `1.0`, `1e2` and `-0` all arrive here.
    fn visit_f64<E: Error>(self, _: f64) -> Result<Value, E> {
        Err(inexact())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let inner = self.inner()?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let inner = self.inner()?;
        let mut members = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            match members.entry(key) {
                serde_json::map::Entry::Vacant(slot) => slot.insert(access.next_value_seed(inner)?),
                serde_json::map::Entry::Occupied(first) => {
                    return Err(A::Error::custom(format!("the key {} is repeated", quoted(first.key()))));
                }
            };
        }
        Ok(Value::Object(members))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_all_parsers_agree_on_is_read() {
        for bad in
            ["1.0", "1e2", "-0", "9007199254740992", "-9007199254740992", "1 1", r#"{"a":1,"\u0061":1}"#, r#""\ud800""#]
        {
            assert_eq!(parse_body(bad.as_bytes()).unwrap_err().code(), "malformed", "{bad}");
        }
        let nested = |levels| format!("{}{}", "[".repeat(levels), "]".repeat(levels));
        assert!(parse_body(nested(32).as_bytes()).is_ok());
        assert!(parse_body(nested(33).as_bytes()).is_err());
        assert_eq!(parse_body("\u{feff}-9007199254740991\r\n".as_bytes()).unwrap(), -MAX_INTEGER);
    }
}
