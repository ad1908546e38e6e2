//! Taking a JSON object apart, member by member.

use std::fmt::Display;
use std::str::FromStr;

use serde_json::{Map, Value};
use wording::{quoted, suggest};

use crate::format::Rejection;

/// A JSON object being taken apart. Its errors say where in the body they are.
pub struct Object {
    at: String,
    members: Map<String, Value>,
}

impl Object {
    /// `value` as an object with any keys. `at` is its place in the body.
    pub fn new(at: impl Into<String>, value: Value) -> Result<Self, Rejection> {
        let at = at.into();
        match value {
            Value::Object(members) => Ok(Self { at, members }),
            other => Err(wrong_type(at, "an object", &other)),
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
        if self.has(key) { take(self, key).map(Some) } else { Ok(None) }
    }

    /// Takes a string.
    pub fn text(&mut self, key: &str) -> Result<String, Rejection> {
        match self.value(key)? {
            Value::String(text) => Ok(text),
            other => Err(wrong_type(self.place(key), "a string", &other)),
        }
    }

    /// Takes a string and parses it.
    pub fn parsed<T: FromStr<Err: Display>>(&mut self, key: &str) -> Result<T, Rejection> {
        self.text(key)?.parse().map_err(|error| self.fault(key, error))
    }

    /// Takes an integer that is not negative.
    pub fn number(&mut self, key: &str) -> Result<u64, Rejection> {
        let value = self.value(key)?;
        value.as_u64().ok_or_else(|| wrong_type(self.place(key), "an integer that is not negative", &value))
    }

    /// Takes an array.
    pub fn array(&mut self, key: &str) -> Result<Vec<Value>, Rejection> {
        match self.value(key)? {
            Value::Array(items) => Ok(items),
            other => Err(wrong_type(self.place(key), "an array", &other)),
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

/// The fault of a value at `at` that is not of the `expected` type.
pub(crate) fn wrong_type(at: impl ToString, expected: &str, found: &Value) -> Rejection {
    Rejection::malformed(at, format!("expected {expected}, found {}", quoted(&found.to_string())))
}
