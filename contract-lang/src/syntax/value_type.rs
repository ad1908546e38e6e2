//! The types of values, which paths name by their extension.

use std::fmt;

use serde_json::Value;

use super::time::{instant_of_date, instant_of_datetime};
use crate::limits::MAX_INTEGER;

/// The type of the value at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    /// A public key.
    Id,
    /// Any text.
    Text,
    /// An integer.
    Num,
    /// `true` or `false`.
    Bool,
    /// A calendar date.
    Date,
    /// An RFC 3339 instant.
    Datetime,
    /// A 256-bit hash.
    Hash,
    /// Any JSON value.
    Json,
}

impl Type {
    /// Every type.
    pub const ALL: [Self; 8] =
        [Self::Id, Self::Text, Self::Num, Self::Bool, Self::Date, Self::Datetime, Self::Hash, Self::Json];

    /// The extension, without its dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Id => "id",
            Self::Text => "text",
            Self::Num => "num",
            Self::Bool => "bool",
            Self::Date => "date",
            Self::Datetime => "datetime",
            Self::Hash => "hash",
            Self::Json => "json",
        }
    }

    /// The type that an extension names.
    pub fn from_extension(extension: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.extension() == extension)
    }

    /// What a value of this type looks like, in words.
    pub fn description(self) -> &'static str {
        match self {
            Self::Id => "a public key of 64 lower-case hex digits",
            Self::Text => "a string",
            Self::Num => "an integer within ±(2^53−1)",
            Self::Bool => "true or false",
            Self::Date => "a real date such as \"2026-01-31\"",
            Self::Datetime => "an RFC 3339 time such as \"2026-01-31T12:00:00Z\"",
            Self::Hash => "64 hex digits",
            Self::Json => "JSON whose numbers are integers within ±(2^53−1)",
        }
    }

    /// Whether `value` is of this type.
    pub fn admits(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Id, Value::String(text)) => is_hex_256(text) && !text.contains(|c: char| c.is_ascii_uppercase()),
            (Self::Hash, Value::String(text)) => is_hex_256(text),
            (Self::Date, Value::String(text)) => instant_of_date(text).is_some(),
            (Self::Datetime, Value::String(text)) => instant_of_datetime(text).is_some(),
            (Self::Text, Value::String(_)) | (Self::Bool, Value::Bool(_)) => true,
            (Self::Num, Value::Number(_)) | (Self::Json, _) => numbers_are_exact(value),
            _ => false,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".{}", self.extension())
    }
}

fn is_hex_256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn numbers_are_exact(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_i64().is_some_and(|n| (-MAX_INTEGER..=MAX_INTEGER).contains(&n)),
        Value::Array(items) => items.iter().all(numbers_are_exact),
        Value::Object(members) => members.values().all(numbers_are_exact),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn dates_follow_the_calendar() {
        for (text, real) in [
            ("2024-02-29", true),
            ("2000-02-29", true),
            ("1900-02-29", false),
            ("2026-04-31", false),
            ("2026-1-01", false),
            ("2026-00-01", false),
            ("2026-01-00", false),
            ("0000-02-29", true),
        ] {
            assert_eq!(Type::Date.admits(&json!(text)), real, "{text}");
        }
    }

    #[test]
    fn times_follow_rfc_3339() {
        for (text, real) in [
            ("2026-01-31T12:00:00Z", true),
            ("2016-12-31t23:59:60.25-08:00", true),
            ("2026-01-31 12:00:00Z", false),
            ("2026-01-31T12:00:00", false),
            ("2026-01-31T24:00:00Z", false),
        ] {
            assert_eq!(Type::Datetime.admits(&json!(text)), real, "{text}");
        }
    }

    #[test]
    fn numbers_stay_exact_at_any_depth() {
        assert!(Type::Num.admits(&json!(-MAX_INTEGER)));
        assert!(!Type::Num.admits(&json!(MAX_INTEGER + 1)));
        assert!(!Type::Json.admits(&json!({"a": [1.5]})));
    }
}
