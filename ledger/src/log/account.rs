//! One contract within a log: its head, its keys, and the refusals that may still be logged against it.

use std::collections::{BTreeMap, BTreeSet};

use contract_lang::{Change, Contract, RulesAfter};
use serde::{Deserialize, Serialize};

use crate::crypto::Verified;
use crate::format::{CommitId, PublicKey, limits};

/// One contract of a log.
///
/// The names of its fields are stored in snapshots.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Account {
    founder: PublicKey,
    head: Option<CommitId>,
    /// The parent of the head.
    previous: Option<CommitId>,
    contract: Contract,
    /// For each commit whose refusal was logged since the head moved, the contract's keys that had signed it.
    refused: BTreeMap<CommitId, BTreeSet<PublicKey>>,
    /// The same for the head before, whose commits can still arrive as losers of the race.
    refused_before: BTreeMap<CommitId, BTreeSet<PublicKey>>,
    /// How many refusals each key has had logged since the head moved.
    spent: BTreeMap<PublicKey, u8>,
}

impl Account {
    pub(super) fn new(founder: PublicKey) -> Self {
        Self {
            founder,
            head: None,
            previous: None,
            contract: Contract::default(),
            refused: BTreeMap::new(),
            refused_before: BTreeMap::new(),
            spent: BTreeMap::new(),
        }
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

    /// The signers of `sent` that are keys of this contract.
    pub(super) fn member_signers<'a>(&'a self, sent: &'a Verified) -> impl Iterator<Item = &'a PublicKey> {
        sent.envelope().signatures.keys().filter(|key| self.has_key(key))
    }

    /// Whether `sent` is a rival of the head: another commit on the same parent.
    pub(super) fn lost_race(&self, sent: &Verified) -> bool {
        self.head.is_some_and(|head| head != sent.commit().id()) && sent.commit().parent() == self.previous
    }

    /// The keys of this contract that have signed `sent`, and that no logged refusal of the same commit shows yet.
    pub(super) fn unlogged_signers(&self, sent: &Verified) -> Vec<PublicKey> {
        let commit = sent.commit().id();
        let logged = [self.refused.get(&commit), self.refused_before.get(&commit)];
        let is_logged = |key: &PublicKey| logged.iter().flatten().any(|keys| keys.contains(key));
        self.member_signers(sent).filter(|key| !is_logged(key)).copied().collect()
    }

    /// Whether any of `signers` may still have a refusal logged while this head stands.
    pub(super) fn any_has_quota(&self, signers: &[PublicKey]) -> bool {
        signers.iter().any(|key| self.spent.get(key).is_none_or(|spent| *spent < limits::REFUSALS_PER_KEY))
    }

    /// Counts a logged refusal of `commit` against each of `signers`.
    pub(super) fn note_refusal(&mut self, commit: CommitId, signers: Vec<PublicKey>) {
        for key in &signers {
            let spent = self.spent.entry(*key).or_default();
            *spent = spent.saturating_add(1);
        }
        self.refused.entry(commit).or_default().extend(signers);
    }

    /// Makes `commit` the head, which gives every key its whole quota of refusals again.
    pub(super) fn accept(&mut self, commit: CommitId, change: &Change, rules_after: RulesAfter) {
        self.contract.apply(change, rules_after);
        self.previous = self.head.replace(commit);
        self.refused_before = std::mem::take(&mut self.refused);
        self.spent.clear();
    }
}
