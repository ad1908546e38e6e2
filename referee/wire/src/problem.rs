//! The answer to a request that has failed.

use contract_lang::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use wording::printable;

use crate::schema;

/// An RFC 9457 problem document.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{}", printable(.detail))]
pub struct Problem {
    /// The HTTP status.
    #[serde(default)]
    pub status: u16,
    /// A stable code, such as `rule_refused`.
    pub code: String,
    /// The cause and the fix.
    #[serde(default)]
    pub detail: String,
    /// The rules that refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<schema::Refusal>")]
    pub rules: Vec<Refusal>,
    /// All other members, such as `head`, or where the game stands.
    #[serde(flatten)]
    #[schemars(with = "schema::ProblemMembers")]
    pub members: Map<String, Value>,
}
