//! The answers that the client hands out. Most are the `wire` crate's documents, with chess for their game.

use contract_lang::State;
use ledger::{CommitId, Entry};
use serde::{Deserialize, Serialize};
use wire::chess::{GameStatus, Ruling};
use wire::{Acceptance, Proposal};

/// Where a log stands.
pub type Status = wire::Status<GameStatus>;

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

/// A page of entries, each of them parsed.
#[derive(Clone, Debug)]
pub struct Page {
    /// The entries, in order.
    pub entries: Vec<Entry>,
    /// Where the next page starts, if there is one.
    pub next: Option<u64>,
}

/// A [`wire::Contract`] without its founder and without its rules' English.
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
        Self { head: contract.head, state: contract.state, rules: rules.collect(), proposals: contract.proposals }
    }
}
