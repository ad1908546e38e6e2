//! One contract within a log: its head, its keys, and the refusals that may still be logged against it.

use std::collections::{BTreeMap, BTreeSet};

use contract_lang::{Change, Contract, Progress};
use serde::{Deserialize, Serialize};

use crate::crypto::Verified;
use crate::format::{CommitId, PublicKey, limits};

/// One contract of a log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Account {
    founder: PublicKey,
    head: Option<CommitId>,
    /// The parent of the head.
    previous: Option<CommitId>,
    contract: Contract,
    /// The keys in the refusals logged since the head moved, by commit.
    refused: BTreeMap<CommitId, BTreeSet<PublicKey>>,
    /// The same for the head before, whose commits can still arrive as losers of the race.
    refused_before: BTreeMap<CommitId, BTreeSet<PublicKey>>,
    /// How many refusals each key has had logged since the head moved.
    spent: BTreeMap<PublicKey, u8>,
}

impl Account {
    pub(super) fn new(founder: PublicKey) -> Self {
        let (refused, refused_before, spent) = Default::default();
        Self { founder, head: None, previous: None, contract: Contract::default(), refused, refused_before, spent }
    }

    /// The key that must sign its first commit.
    pub fn founder(&self) -> PublicKey {
        self.founder
    }

    /// Its last accepted commit.
    pub fn head(&self) -> Option<CommitId> {
        self.head
    }

    /// Its state and rules.
    pub fn contract(&self) -> &Contract {
        &self.contract
    }

    /// Whether `key` is one of its keys: an `.id` value of its state, or the founder while there is none.
    pub fn has_key(&self, key: &PublicKey) -> bool {
        let state = self.contract.state();
        if state.has_keys() { state.has_key(&key.to_string()) } else { *key == self.founder }
    }

    pub(super) fn members<'a>(&'a self, sent: &'a Verified) -> impl Iterator<Item = &'a PublicKey> {
        sent.envelope().signatures.keys().filter(|key| self.has_key(key))
    }

    /// Whether `sent` is a rival of the head: another commit on the same parent.
    pub(super) fn lost_race(&self, sent: &Verified) -> bool {
        self.head.is_some_and(|head| head != sent.commit().id()) && sent.commit().parent() == self.previous
    }

    /// The keys of this contract in `sent` that no logged refusal of the same commit has.
    pub(super) fn new_witnesses(&self, sent: &Verified) -> Vec<PublicKey> {
        let logged = [&self.refused, &self.refused_before].map(|refused| refused.get(&sent.commit().id()));
        self.members(sent).filter(|key| !logged.iter().flatten().any(|keys| keys.contains(key))).copied().collect()
    }

    pub(super) fn may_log(&self, witnesses: &[PublicKey]) -> bool {
        witnesses.iter().any(|key| self.spent.get(key).is_none_or(|spent| *spent < limits::REFUSALS_PER_KEY))
    }

    pub(super) fn note_refusal(&mut self, commit: CommitId, witnesses: Vec<PublicKey>) {
        for key in &witnesses {
            let spent = self.spent.entry(*key).or_default();
            *spent = spent.saturating_add(1);
        }
        self.refused.entry(commit).or_default().extend(witnesses);
    }

    pub(super) fn accept(&mut self, commit: CommitId, change: &Change, progress: Progress) {
        self.contract.apply(change, progress);
        self.previous = self.head.replace(commit);
        self.refused_before = std::mem::take(&mut self.refused);
        self.spent.clear();
    }
}
