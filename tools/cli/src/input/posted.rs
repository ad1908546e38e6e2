//! The value in `--post PATH=VALUE`, which is written in the same way to make a commit and to audit it.

use contract_lang::{Path, Type};
use serde_json::Value;
use wording::quoted;

/// Reads `text` as JSON if `path` holds a number, a truth value or JSON, and otherwise as a string.
///
/// This does not check that the value has the path's type.
pub fn value(path: &Path, text: &str) -> Result<Value, String> {
    match path.kind() {
        Type::Num | Type::Bool | Type::Json => {
            ledger::json::parse_body(text.as_bytes()).map_err(|_| wrong_type(path, text))
        }
        _ => Ok(Value::from(text)),
    }
}

/// The message for a `text` that is no value for `path`.
pub fn wrong_type(path: &Path, text: &str) -> String {
    format!("{path} takes {}, not {}", path.kind().description(), quoted(text))
}
