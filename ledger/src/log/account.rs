//! One contract within a log: its head, its keys, and what it remembers of refusals, floating commits and declines.

use std::collections::{BTreeMap, BTreeSet};

use contract_lang::{Contract, RulesAfter, Version};
use serde::{Deserialize, Serialize};

use super::declines::Declines;
use super::floated::Floated;
use crate::crypto::Verified;
use crate::format::{Commit, CommitId, Envelope, PublicKey, limits};

/// The memory for a commit whose refusal was logged, with a few signers.
const REFUSAL_BYTES: usize = 1024;

/// One contract of a log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Account {
    founder: PublicKey,
    head: Option<CommitId>,
    /// The head before the present one.
    previous: Option<CommitId>,
    contract: Contract,
    /// For each commit whose refusal was logged since the head moved, the keys that had signed it.
    refused: BTreeMap<CommitId, BTreeSet<PublicKey>>,
    /// The same for the head before, whose commits can still arrive as losers of the race.
    refused_before: BTreeMap<CommitId, BTreeSet<PublicKey>>,
    /// How many refusals each key has had logged since the head moved.
    spent: BTreeMap<PublicKey, u8>,
    pub(super) floated: Floated,
    pub(super) declines: Declines,
}

impl Account {
    pub(super) fn new(founder: PublicKey, version: Version) -> Self {
        Self {
            founder,
            head: None,
            previous: None,
            contract: Contract::new(version),
            refused: BTreeMap::new(),
            refused_before: BTreeMap::new(),
            spent: BTreeMap::new(),
            floated: Floated::default(),
            declines: Declines::default(),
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

    /// About how much memory it takes.
    pub(super) fn footprint(&self) -> usize {
        let of_refusals = REFUSAL_BYTES * (self.refused.len() + self.refused_before.len());
        size_of::<Self>()
            + self.contract.footprint()
            + of_refusals
            + self.floated.footprint()
            + self.declines.footprint()
    }

    /// Whether `key` is one of its keys: an `.id` value of its state, or the founder while there is none.
    pub fn has_key(&self, key: &PublicKey) -> bool {
        let state = self.contract.state();
        if state.has_keys() { state.has_key(hex::Buffer::<32>::new().format(&key.0)) } else { *key == self.founder }
    }

    /// The keys that have declined `commit`. They are forgotten once it can no longer be accepted.
    pub fn decliners(&self, commit: CommitId) -> impl Iterator<Item = PublicKey> {
        self.declines.keys(commit)
    }

    /// Whether it remembers that `key` has declined `commit`.
    pub(super) fn has_declined(&self, key: &PublicKey, commit: CommitId) -> bool {
        self.declines.entry_of(commit, key).is_some()
    }

    /// Whether a signature by `key` on `commit` is worth keeping in a pool: the key is one of the contract's or a
    /// newcomer whom a rule may ask to sign, and has not declined the commit.
    pub(crate) fn may_pool(&self, commit: &Commit, key: &PublicKey) -> bool {
        let is_heard = self.has_key(key) || self.contract.hears_newcomer(commit.change(), &key.to_string());
        is_heard && !self.has_declined(key, commit.id())
    }

    /// Whose share of a pool a signature by `key` takes. Anyone can make keys, so all newcomers have one share.
    pub(crate) fn claimant(&self, key: PublicKey) -> PublicKey {
        if self.has_key(&key) { key } else { PublicKey([0; 32]) }
    }

    /// Whether it remembers having accepted the floating commit with this id and expiry.
    pub(crate) fn has_floated(&self, commit: CommitId, expires: u64) -> bool {
        self.floated.contains(commit, expires)
    }

    /// The signers of `sent` that are keys of this contract.
    pub(super) fn member_signers<'a>(&'a self, sent: &'a Verified) -> impl Iterator<Item = &'a PublicKey> {
        sent.envelope().signatures.keys().filter(|key| self.has_key(key))
    }

    /// Whether `sent`, which does not float, is a rival of the head: another commit on the head before.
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

    /// Notes a logged refusal of `envelope`, and counts it against each of `new_keys`.
    pub(super) fn note_refusal(&mut self, envelope: &Envelope, new_keys: Vec<PublicKey>) {
        for key in &new_keys {
            let spent = self.spent.entry(*key).or_default();
            *spent = spent.saturating_add(1);
        }
        let logged = self.refused.entry(envelope.commit.id()).or_default();
        if self.contract.version() == Version::One {
            logged.extend(new_keys);
        } else {
            // A floating commit can be refused on many heads, so a key that is old already must stay old on the next.
            logged.extend(envelope.signatures.keys());
        }
    }

    /// Forgets what has run out by `time`, which is that of an entry.
    pub(super) fn forget_expired(&mut self, time: u64) {
        self.floated.forget_expired(time);
        self.declines.forget_expired(time);
    }

    /// Makes `commit` the head, which gives every key its whole quota of refusals again.
    pub(super) fn accept(&mut self, commit: &Commit, rules_after: RulesAfter) {
        self.contract.apply(commit.change(), rules_after);
        self.floated.remember(commit);
        self.declines.move_head(commit.id());
        self.previous = self.head.replace(commit.id());
        self.refused_before = std::mem::take(&mut self.refused);
        self.spent.clear();
    }
}
