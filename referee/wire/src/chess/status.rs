//! Where a game stands.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::ending::Reason;

/// Where a game stands, in brief. A list of logs has this, and so has the refusal of a move.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Position {
    /// The position.
    pub fen: String,
    /// The number of the next move, counting both sides'.
    pub ply: u64,
    /// The side to move.
    #[schemars(extend("enum" = ["white", "black"]))]
    pub turn: String,
    /// The result, which is `*` until the end.
    #[schemars(extend("enum" = ["*", "1-0", "0-1", "1/2-1/2"]))]
    pub result: String,
    /// Why it ended.
    pub reason: Option<Reason>,
}

/// What a player needs for the next move. If it is read from a list of logs, only the members of a [`Position`] are
/// filled in.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(!default)]
pub struct GameStatus {
    /// The position.
    pub fen: String,
    /// The number of the next move, counting both sides'.
    pub ply: u64,
    /// The side to move.
    #[schemars(extend("enum" = ["white", "black"]))]
    pub turn: String,
    /// The result, which is `*` until the end.
    #[schemars(extend("enum" = ["*", "1-0", "0-1", "1/2-1/2"]))]
    pub result: String,
    /// Why it ended.
    #[schemars(with = "Option<Reason>")]
    pub reason: Option<String>,
    /// The moves that the side to move has.
    pub legal: Vec<LegalMove>,
    /// The moves that stand, in SAN.
    pub moves: Vec<String>,
    /// The sides whose offer of a draw stands.
    pub draw_offers: Vec<String>,
    /// The sides whose offer of a takeback stands.
    pub takeback_offers: Vec<String>,
    /// When the side to move forfeits, in Unix milliseconds.
    pub deadline: Option<u64>,
    /// The charter's `game`.
    #[schemars(with = "Map<String, Value>")]
    pub options: Value,
}

/// All that a log's status says of its game.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Game")]
pub struct FullStatus {
    /// The position, the moves and the offers.
    #[serde(flatten)]
    pub play: GameStatus,
    /// The illegal tries that count against the side to move.
    pub dispute: Option<Dispute>,
    /// How many takebacks have been accepted.
    #[serde(default)]
    pub takebacks: u64,
}

/// A move that can be made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LegalMove {
    /// The move, as a commit spells it.
    pub uci: String,
    /// The move, as people write it.
    pub san: String,
    /// The piece whose move it is.
    pub agent: String,
}

/// The illegal tries of the side to move, in a game that counts them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Dispute {
    /// The ply that was tried.
    pub ply: u64,
    /// What was wrong with the last try.
    pub why: String,
    /// How many there were.
    pub n: u64,
}
