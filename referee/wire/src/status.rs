//! Where a log stands.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::time::Duration;

use contract_lang::{Action, Version};
use ledger::{Commit, CommitId, Log, LogId, PublicKey, Rejection, Sequencer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::schema::Hex32;

/// Where a log stands. `G` is what it says of its game.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StatusWith{G}", description = "Where a log stands.")]
pub struct Status<G> {
    /// Its id.
    #[schemars(with = "Hex32")]
    pub log: LogId,
    /// The number of its entries.
    pub size: u64,
    /// When it was created, in Unix milliseconds.
    #[serde(default)]
    pub created: u64,
    /// Its contracts, by name.
    pub contracts: BTreeMap<String, ContractStatus>,
    /// Its game, if it is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub game: Option<G>,
}

/// The answer to `GET LOG`: a log's status, with its version and the referee's time.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "LogStatusWith{G}", description = "Where a log stands, its version, and the referee's time.")]
#[non_exhaustive]
pub struct LogStatus<G> {
    /// Where the log stands.
    #[serde(flatten)]
    pub status: Status<G>,
    /// The version of its format.
    #[serde(default)]
    #[schemars(with = "u64", range(min = 1))]
    pub version: Version,
    /// The time at which a commit would be judged, in Unix milliseconds. A referee that knows only version 1 gives none.
    #[serde(default)]
    pub time: u64,
}

/// Where a contract stands.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ContractStatus {
    /// Its last accepted commit.
    #[schemars(with = "Option<Hex32>")]
    pub head: Option<CommitId>,
    /// The key that must sign its first commit.
    #[schemars(with = "Hex32")]
    pub founder: Option<PublicKey>,
    /// The name to show for it.
    pub name: Option<String>,
}

/// A page of a referee's logs.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Logs<G> {
    /// The logs, in the order that was asked for.
    pub logs: Vec<Status<G>>,
    /// Where the next page starts, if there is one.
    pub next: Option<u64>,
}

impl<G> Status<G> {
    /// The status of `log`. If it is a game, `describe` says where that stands.
    pub fn of<Game: ledger::Game>(log: &Log<Game>, describe: impl FnOnce(&Game) -> G) -> Self {
        let mut contracts = BTreeMap::new();
        for (name, account) in log.accounts() {
            let contract = ContractStatus {
                head: account.head(),
                founder: Some(account.founder()),
                name: log.charter().shown_name(name).map(str::to_owned),
            };
            contracts.insert(name.clone(), contract);
        }
        Self { log: log.id(), size: log.size(), created: log.created(), contracts, game: log.game().map(describe) }
    }

    /// A commit with these actions, on the head of `contract`.
    pub fn draft(&self, contract: &str, actions: Vec<Action>) -> Result<Commit, Rejection> {
        Commit::new(self.log, contract, self.contract(contract)?.head, actions)
    }

    fn contract(&self, name: &str) -> Result<&ContractStatus, Rejection> {
        self.contracts.get(name).ok_or_else(|| {
            let hint = wording::suggest(name, self.contracts.keys().map(String::as_str));
            Rejection::NoContract { name: name.into(), hint }
        })
    }
}

impl<G> LogStatus<G> {
    /// The status of an open log. If it is a game, `describe` says where that stands.
    pub fn of<Game: ledger::Game>(sequencer: &Sequencer<Game>, describe: impl FnOnce(&Game) -> G) -> Self {
        let log = sequencer.log();
        Self { status: Status::of(log, describe), version: log.version(), time: sequencer.time() }
    }

    /// A floating commit with these actions for `contract`. It expires `lifetime` after the referee's time, so the
    /// clock of this machine plays no part.
    pub fn draft_floating(
        &self,
        contract: &str,
        actions: Vec<Action>,
        lifetime: Duration,
    ) -> Result<Commit, Rejection> {
        if self.version == Version::One {
            let why = "it is of version 1, where no commit can float; draft the commit on the head";
            return Err(Rejection::malformed("the log", why));
        }
        if self.contract(contract)?.head.is_none() {
            return Err(Rejection::malformed("the commit", "a contract's first cannot float; draft it on the head"));
        }
        let milliseconds = u64::try_from(lifetime.as_millis()).unwrap_or(u64::MAX);
        if !(1..=ledger::limits::LIFETIME_MILLISECONDS).contains(&milliseconds) {
            return Err(Rejection::malformed("the commit's lifetime", "it must be more than 0, and 30 days at most"));
        }
        Commit::floating(self.log, contract, self.time.saturating_add(milliseconds), actions)
    }
}

impl<G> Deref for LogStatus<G> {
    type Target = Status<G>;

    fn deref(&self) -> &Status<G> {
        &self.status
    }
}
