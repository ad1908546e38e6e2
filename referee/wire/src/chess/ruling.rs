//! What a game made of one entry.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ending::{Reason, Score};

/// What a game made of a commit. Which members are there depends on what the commit did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    /// The last ply that stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ply: Option<u64>,
    /// The move, as a commit spells it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uci: Option<String>,
    /// The move, as people write it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub san: Option<String>,
    /// The position afterwards.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fen: Option<String>,
    /// The result, if this ended the game.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Score>")]
    pub result: Option<String>,
    /// Why it ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Reason>")]
    pub reason: Option<String>,
}
