//! The answers that the client hands out. Most are the `wire` crate's documents, with chess for their game.

use contract_lang::State;
use ledger::{CommitId, Entry, PublicKey};
use serde::{Deserialize, Serialize};
use wire::chess::{FullStatus, GameStatus, Ruling};
use wire::{Acceptance, DeclineReceipt, Proposal};

/// Where a log stands.
pub type Status = wire::Status<GameStatus>;

/// Where a log stands, with its version, the referee's time, and all that is said of its game.
pub type LogStatus = wire::LogStatus<FullStatus>;

/// A page of logs.
pub type Logs = wire::Logs<GameStatus>;

/// A commit that has been accepted: the referee's answer, and what its HTTP status said.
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

impl Accepted {
    pub(crate) fn new(answer: Acceptance<Ruling>, repeated: bool) -> Self {
        Self { id: answer.id, index: answer.index, ruling: answer.ruling, receipt: answer.receipt, repeated }
    }
}

/// A decline that has been logged: the referee's answer, and what its HTTP status said.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Declined {
    /// The commit. In JSON it is named `declined`, so that a saved answer cannot be taken for an acceptance.
    #[serde(rename = "declined")]
    pub id: CommitId,
    /// The key that has declined it.
    pub key: PublicKey,
    /// The decline's entry.
    pub index: u64,
    /// A C2SP tlog-proof of the entry.
    pub receipt: String,
    /// Whether it had been logged before this submission.
    #[serde(default)]
    pub repeated: bool,
}

impl Declined {
    pub(crate) fn new(answer: DeclineReceipt, key: PublicKey, repeated: bool) -> Self {
        Self { id: answer.id, key, index: answer.index, receipt: answer.receipt, repeated }
    }
}

/// A page of entries, each of them parsed.
#[derive(Clone, Debug)]
pub struct Page {
    /// The entries, in order.
    pub entries: Vec<Entry>,
    /// Where the next page starts, if there is one.
    pub next: Option<u64>,
}

/// A [`wire::Contract`] without its founder, its rules' English, and the keys that have declined its proposals.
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

impl From<wire::Contract> for ContractView {
    fn from(contract: wire::Contract) -> Self {
        let rules = contract.rules.into_iter().map(|rule| RuleText { name: rule.name, formula: rule.formula });
        let proposals = contract.proposals.into_iter().map(|listed| listed.proposal).collect();
        Self { head: contract.head, state: contract.state, rules: rules.collect(), proposals }
    }
}
