//! A referee's answers. Members that a later referee adds are ignored.

use std::collections::BTreeMap;

use contract_lang::{Refusal, State, Verbatim};
use ledger::{CommitId, Entry, Envelope, LogId, Origin, PublicKey};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// Who a referee is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// Its name.
    pub origin: Origin,
    /// The key that signs its checkpoints.
    pub public_key: PublicKey,
}

/// Where a log stands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    /// Its id.
    pub log: LogId,
    /// The number of its entries.
    pub size: u64,
    /// When it was created, in Unix milliseconds.
    #[serde(default)]
    pub created: u64,
    /// Its contracts.
    pub contracts: BTreeMap<String, ContractStatus>,
    /// Its game, if it is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub game: Option<GameStatus>,
}

/// Where a contract stands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ContractStatus {
    /// Its last accepted commit.
    pub head: Option<CommitId>,
    /// The key that must sign its first commit.
    pub founder: Option<PublicKey>,
    /// The name to show for it.
    pub name: Option<String>,
}

/// Where a game stands. In a list of logs, only the members up to `reason` are filled in.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GameStatus {
    /// The position.
    pub fen: String,
    /// The number of the next move, counting both sides'.
    pub ply: u64,
    /// `white` or `black`.
    pub turn: String,
    /// `*` until the end.
    pub result: String,
    /// Why it ended.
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
    pub options: Value,
}

/// A move that can be made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LegalMove {
    /// As a commit spells it.
    pub uci: String,
    /// As people write it.
    pub san: String,
    /// Whose move it is.
    pub agent: String,
}

/// A page of logs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Logs {
    /// In the order that was asked for.
    pub logs: Vec<Status>,
    /// Where the next page starts.
    pub next: Option<u64>,
}

/// A contract in full.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ContractView {
    /// Its last accepted commit.
    pub head: Option<CommitId>,
    /// Its values.
    pub state: State,
    /// Its rules, oldest first.
    pub rules: Vec<RuleText>,
    /// Refused commits whose signatures the referee keeps.
    pub proposals: Vec<Proposal>,
}

/// A rule as it was posted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RuleText {
    /// Its name.
    pub name: String,
    /// Its text.
    pub formula: String,
}

/// A commit that still lacks signatures.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposal {
    /// The commit's id.
    pub id: CommitId,
    /// What is missing.
    pub rules: Vec<Refusal>,
    /// The commit, and the signatures so far.
    #[serde(flatten, deserialize_with = "envelope")]
    pub envelope: Envelope,
}

fn envelope<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Envelope, D::Error> {
    let members = BTreeMap::<String, Verbatim>::deserialize(deserializer)?.into_iter();
    let of_envelope = members.filter(|(name, _)| name == "commit" || name == "signatures");
    Envelope::from_json(of_envelope.map(|(name, Verbatim(value))| (name, value)).collect())
        .map_err(serde::de::Error::custom)
}

/// What a game made of a commit. Which members are there depends on what the commit did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ruling {
    /// The last ply that stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ply: Option<u64>,
    /// The move.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uci: Option<String>,
    /// The move as people write it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub san: Option<String>,
    /// The position afterwards.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fen: Option<String>,
    /// The result, if this ended the game.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    /// Why it ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The answer to an accepted commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Accepted {
    /// The commit.
    pub id: CommitId,
    /// Its entry.
    pub index: u64,
    /// What the game made of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ruling: Option<Ruling>,
    /// A C2SP tlog-proof of the entry.
    pub receipt: String,
    /// Whether it had been accepted before this submission.
    #[serde(default)]
    pub repeated: bool,
}

/// A page of entries.
#[derive(Clone, Debug)]
pub struct Page {
    /// In order.
    pub entries: Vec<Entry>,
    /// Where the next page starts.
    pub next: Option<u64>,
}
