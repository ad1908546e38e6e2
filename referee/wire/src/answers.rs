//! The small answers, each of which belongs to one route. Where one has a ruling, `R` is the game's type for that.

use std::collections::BTreeMap;

use ledger::{CommitId, LogId, Origin, PublicKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::schema::Hex32;

/// Who a referee is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    /// Its name.
    #[schemars(with = "String")]
    pub origin: Origin,
    /// The key that signs its checkpoints.
    #[schemars(with = "Hex32")]
    pub public_key: PublicKey,
}

/// The log of a charter.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Created {
    /// Its id.
    #[schemars(with = "Hex32")]
    pub log: LogId,
}

impl Created {
    /// The answer that names `log`.
    pub fn new(log: LogId) -> Self {
        Self { log }
    }
}

/// The answer to an accepted commit. It is the same every time that the commit is sent.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Accepted")]
#[non_exhaustive]
pub struct Acceptance<R> {
    /// The commit's id.
    #[schemars(with = "Hex32")]
    pub id: CommitId,
    /// The index of its entry.
    pub index: u64,
    /// A C2SP tlog-proof of the entry.
    pub receipt: String,
    /// What the game made of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ruling: Option<R>,
}

impl<R> Acceptance<R> {
    /// The answer with these members.
    pub fn new(id: CommitId, index: u64, receipt: String, ruling: Option<R>) -> Self {
        Self { id, index, receipt, ruling }
    }
}

/// The answer to a logged decline. It is the same every time that the decline is sent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DeclineReceipt {
    /// The id of the commit that is declined.
    #[schemars(with = "Hex32")]
    pub id: CommitId,
    /// The index of the decline's entry.
    pub index: u64,
    /// A C2SP tlog-proof of the entry.
    pub receipt: String,
}

impl DeclineReceipt {
    /// The answer with these members.
    pub fn new(id: CommitId, index: u64, receipt: String) -> Self {
        Self { id, index, receipt }
    }
}

/// The answer to a commit that was only checked, and would be accepted.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Preview<R> {
    /// This is always true. A commit that would be refused gets a problem document.
    pub accepted: bool,
    /// The commit's id.
    #[schemars(with = "Hex32")]
    pub id: CommitId,
    /// What the game would make of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ruling: Option<R>,
}

impl<R> Preview<R> {
    /// The answer that the commit `id` would be accepted.
    pub fn accepted(id: CommitId, ruling: Option<R>) -> Self {
        Self { accepted: true, id, ruling }
    }
}

/// A page of a log's entries.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct EntryPage<E> {
    /// The entries, in order.
    pub entries: Vec<E>,
    /// Where the next page starts, if there is one.
    pub next: Option<u64>,
}

/// The entries that one part of a search has found.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "History")]
#[non_exhaustive]
pub struct History<E> {
    /// The entries, newest first.
    pub entries: Vec<E>,
    /// For each commit that one of them refuses or declines and that the log has accepted, the index of that entry.
    #[schemars(with = "BTreeMap<String, u64>")]
    pub accepted: BTreeMap<CommitId, u64>,
    /// What to give as `before` to search further. It is null once nothing is left.
    pub next: Option<u64>,
}

impl<E> History<E> {
    /// The answer with these members.
    pub fn new(entries: Vec<E>, accepted: BTreeMap<CommitId, u64>, next: Option<u64>) -> Self {
        Self { entries, accepted, next }
    }
}

/// The answer of a referee that takes commits.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Health {
    /// Its store takes writes.
    Ok,
}
