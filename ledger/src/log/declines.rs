//! The declines that a contract remembers. Each lasts for as long as its commit could still be accepted.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::format::{Commit, CommitId, PublicKey, Rejection, limits};

/// The most memory for one decline, which is when no other key has declined the same commit.
const DECLINE_BYTES: usize = 1024;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Declines {
    commits: BTreeMap<CommitId, DeclinedCommit>,
    /// Those of the commits that expire, with the first to do so first.
    expiring: BTreeSet<(u64, CommitId)>,
    /// Those of the commits that name the present head.
    on_head: BTreeSet<CommitId>,
    /// How many of the commits each key has declined.
    remembered: BTreeMap<PublicKey, usize>,
    /// How many declines each key has had logged since the head moved.
    logged_on_head: BTreeMap<PublicKey, usize>,
    /// How many declines it remembers, of all keys together.
    count: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct DeclinedCommit {
    expires: Option<u64>,
    /// For each key that has declined it, the index of the entry that says so.
    entries: BTreeMap<PublicKey, u64>,
}

impl Declines {
    /// About how much memory they take.
    pub fn footprint(&self) -> usize {
        DECLINE_BYTES * self.count
    }

    /// The keys that have declined `commit`.
    pub fn keys(&self, commit: CommitId) -> impl Iterator<Item = PublicKey> {
        self.commits.get(&commit).into_iter().flat_map(|declined| declined.entries.keys().copied())
    }

    /// The index of the entry in which `key` declined `commit`.
    pub fn entry_of(&self, commit: CommitId, key: &PublicKey) -> Option<u64> {
        self.commits.get(&commit)?.entries.get(key).copied()
    }

    /// Checks that `key` may have one more decline logged at `time`.
    pub fn check_room(&self, key: &PublicKey, time: u64) -> Result<(), Rejection> {
        let logged = self.logged_on_head.get(key).copied().unwrap_or(0);
        Rejection::unless_within(
            logged + 1,
            limits::DECLINES_ON_HEAD,
            "declines by one key before the contract accepts another commit",
        )?;

        let mut remembered = self.remembered.get(key).copied().unwrap_or(0);
        // A key never has more than the limit, so one decline that has run out makes room.
        if remembered >= limits::REMEMBERED_DECLINES && self.has_expired_decline(key, time) {
            remembered -= 1;
        }
        let what = "declines by one key of commits that have not expired yet";
        Rejection::unless_within(remembered + 1, limits::REMEMBERED_DECLINES, what)
    }

    fn has_expired_decline(&self, key: &PublicKey, time: u64) -> bool {
        let mut expired = self.expiring.iter().take_while(|(expires, _)| *expires <= time);
        expired.any(|(_, commit)| self.entry_of(*commit, key).is_some())
    }

    /// Remembers that `key` declined `commit` in the entry `index`.
    pub fn remember(&mut self, commit: &Commit, key: PublicKey, index: u64) {
        let unknown = DeclinedCommit { expires: commit.expires(), entries: BTreeMap::new() };
        self.commits.entry(commit.id()).or_insert(unknown).entries.insert(key, index);
        if let Some(expires) = commit.expires() {
            self.expiring.insert((expires, commit.id()));
        }
        if !commit.is_floating() {
            self.on_head.insert(commit.id());
        }
        self.count += 1;
        *self.remembered.entry(key).or_default() += 1;
        *self.logged_on_head.entry(key).or_default() += 1;
    }

    /// Forgets the declines of `accepted`, which is the new head, and of every commit that named the old one.
    pub fn move_head(&mut self, accepted: CommitId) {
        self.forget(accepted);
        for commit in std::mem::take(&mut self.on_head) {
            self.forget(commit);
        }
        self.logged_on_head.clear();
    }

    /// Forgets the declines of commits that have expired. `time` must be an entry's, since a clock can go back.
    pub fn forget_expired(&mut self, time: u64) {
        while self.expiring.first().is_some_and(|(expires, _)| *expires <= time)
            && let Some((_, commit)) = self.expiring.pop_first()
        {
            self.forget(commit);
        }
    }

    fn forget(&mut self, commit: CommitId) {
        let Some(declined) = self.commits.remove(&commit) else { return };
        if let Some(expires) = declined.expires {
            self.expiring.remove(&(expires, commit));
        }
        self.on_head.remove(&commit);
        self.count -= declined.entries.len();
        for key in declined.entries.into_keys() {
            if let Entry::Occupied(mut count) = self.remembered.entry(key) {
                *count.get_mut() -= 1;
                if *count.get() == 0 {
                    count.remove();
                }
            }
        }
    }
}
