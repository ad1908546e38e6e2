//! Where a log stands.

use std::collections::BTreeMap;

use contract_lang::Action;
use ledger::{Commit, CommitId, Log, LogId, PublicKey, Rejection};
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
        let Some(found) = self.contracts.get(contract) else {
            let hint = wording::suggest(contract, self.contracts.keys().map(String::as_str));
            return Err(Rejection::NoContract { name: contract.into(), hint });
        };
        Commit::new(self.log, contract, found.head, actions)
    }
}
