//! JSON that every implementation reads alike: strict on the way in, RFC 8785 on the way out.

use std::fmt::{self, Display};
use std::str::FromStr;

use contract_lang::limits::MAX_INTEGER;
use serde::Serialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use wording::{quoted, suggest};

use crate::{Rejection, limits};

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

pub(crate) fn parse(bytes: &[u8], levels: usize) -> serde_json::Result<Value> {
    let mut deserializer = serde_json::Deserializer::from_slice(bytes);
    let value = Strict { levels }.deserialize(&mut deserializer)?;
    deserializer.end().map(|()| value)
}

/// Appends the RFC 8785 form of `value`.
#[expect(clippy::expect_used, reason = "only floats that are not finite and keys that are not text can fail")]
pub(crate) fn write_canonical(out: &mut Vec<u8>, value: &impl Serialize) {
    let written = serde_json::to_value(value).and_then(|value| match is_plain(&value) {
        true => serde_json::to_writer(out, &value),
        false => serde_json_canonicalizer::to_writer(&value, out),
    });
    written.expect("the ledger's types have a JSON form");
}

/// Whether serde_json writes `value` as RFC 8785 does, which is much quicker. They escape text alike.
fn is_plain(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_i64().is_some_and(|number| (-MAX_INTEGER..=MAX_INTEGER).contains(&number)),
        Value::Array(items) => items.iter().all(is_plain),
        // The order is checked, since a feature that any crate can turn on makes a map keep the order of insertion.
        Value::Object(members) => {
            members.keys().is_sorted() && members.iter().all(|(key, value)| key.is_ascii() && is_plain(value))
        }
        _ => true,
    }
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

#[derive(Clone, Copy)]
struct Strict {
    levels: usize,
}

impl Strict {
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
        std::iter::from_fn(|| access.next_element_seed(inner).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (inner, mut members) = (self.inner()?, Map::new());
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

/// A JSON object being taken apart. Its errors say where in the body they are.
pub struct Object {
    at: String,
    members: Map<String, Value>,
}

impl Object {
    /// `value` as an object with any keys. `at` is its place in the body.
    pub fn new(at: impl Into<String>, value: Value) -> Result<Self, Rejection> {
        match (at.into(), value) {
            (at, Value::Object(members)) => Ok(Self { at, members }),
            (at, other) => Err(wrong(at, "an object", &other)),
        }
    }

    /// Refuses any key that is not among `known`.
    pub fn only(self, known: &[&str]) -> Result<Self, Rejection> {
        match self.members.keys().find(|key| !known.contains(&key.as_str())) {
            Some(key) => {
                let why = format!("unknown field {}; {}", quoted(key), suggest(key, known.iter().copied()));
                Err(Rejection::malformed(&self.at, why))
            }
            None => Ok(self),
        }
    }

    /// A fault of the member `key`.
    pub fn fault(&self, key: &str, why: impl Display) -> Rejection {
        Rejection::malformed(self.place(key), why)
    }

    fn place(&self, key: &str) -> String {
        if self.at == "body" { key.to_owned() } else { format!("{}.{key}", self.at) }
    }

    /// Whether the member `key` is there.
    pub fn has(&self, key: &str) -> bool {
        self.members.contains_key(key)
    }

    /// Takes a member that must be there.
    pub fn value(&mut self, key: &str) -> Result<Value, Rejection> {
        self.members.remove(key).ok_or_else(|| Rejection::malformed(&self.at, format!("the field `{key}` is missing")))
    }

    /// Takes a member with `take` if it is there.
    pub fn optional<T>(
        &mut self,
        key: &str,
        take: impl FnOnce(&mut Self, &str) -> Result<T, Rejection>,
    ) -> Result<Option<T>, Rejection> {
        self.has(key).then(|| take(self, key)).transpose()
    }

    /// Takes a string.
    pub fn text(&mut self, key: &str) -> Result<String, Rejection> {
        match self.value(key)? {
            Value::String(text) => Ok(text),
            other => Err(wrong(self.place(key), "a string", &other)),
        }
    }

    /// Takes a string and parses it.
    pub fn parsed<T: FromStr<Err: Display>>(&mut self, key: &str) -> Result<T, Rejection> {
        self.text(key)?.parse().map_err(|error| self.fault(key, error))
    }

    /// Takes an integer that is not negative.
    pub fn number(&mut self, key: &str) -> Result<u64, Rejection> {
        let value = self.value(key)?;
        value.as_u64().ok_or_else(|| wrong(self.place(key), "an integer that is not negative", &value))
    }

    /// Takes an array.
    pub fn array(&mut self, key: &str) -> Result<Vec<Value>, Rejection> {
        match self.value(key)? {
            Value::Array(items) => Ok(items),
            other => Err(wrong(self.place(key), "an array", &other)),
        }
    }

    /// Takes an object.
    pub fn object(&mut self, key: &str) -> Result<Self, Rejection> {
        Self::new(self.place(key), self.value(key)?)
    }

    /// The members that have not been taken.
    pub fn into_members(self) -> Map<String, Value> {
        self.members
    }
}

pub(crate) fn wrong(at: impl ToString, expected: &str, found: &Value) -> Rejection {
    Rejection::malformed(at, format!("expected {expected}, found {}", quoted(&found.to_string())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_way_writes_what_the_canonicalizer_writes() {
        let text: String = ('\0'..='\u{ff}').chain(['\u{2028}', '\u{ffff}', '😀']).collect();
        let keys: Map<_, _> = text.chars().map(|key| (key.to_string(), Value::Null)).collect();
        let ascii: Map<_, _> = keys.clone().into_iter().filter(|(key, _)| key.is_ascii()).collect();
        let quick = serde_json::json!([text, ascii, -MAX_INTEGER, true]);
        assert!(is_plain(&quick));
        for value in [quick, keys.into(), 1e21.into(), 1.0.into(), u64::MAX.into()] {
            let mut written = Vec::new();
            write_canonical(&mut written, &value);
            assert_eq!(written, serde_json_canonicalizer::to_vec(&value).unwrap());
        }
    }

    #[test]
    fn only_what_all_parsers_agree_on_is_read() {
        for bad in
            ["1.0", "1e2", "-0", "9007199254740992", "-9007199254740992", "1 1", r#"{"a":1,"\u0061":1}"#, r#""\ud800""#]
        {
            assert_eq!(parse_body(bad.as_bytes()).unwrap_err().code(), "malformed", "{bad}");
        }
        let nested = |levels| format!("{}{}", "[".repeat(levels), "]".repeat(levels));
        assert!(parse_body(nested(32).as_bytes()).is_ok() && parse_body(nested(33).as_bytes()).is_err());
        assert_eq!(parse_body("\u{feff}-9007199254740991\r\n".as_bytes()).unwrap(), -MAX_INTEGER);
    }
}
