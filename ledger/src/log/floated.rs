//! The floating commits that a contract has accepted. Each is remembered until it expires, so that none enters twice.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::format::{Commit, CommitId, Rejection, limits};

/// The expiry and the id of each such commit, with the first to expire first. An id covers its commit's expiry, so a
/// commit has only one place here.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Floated(BTreeSet<(u64, CommitId)>);

impl Floated {
    pub fn contains(&self, id: CommitId, expires: u64) -> bool {
        self.0.contains(&(expires, id))
    }

    /// About how much memory it takes.
    pub fn footprint(&self) -> usize {
        2 * size_of::<(u64, CommitId)>() * self.0.len()
    }

    /// Checks that `commit` can be remembered if it is accepted at `time`.
    ///
    /// A commit that only removes keys always can, so that a member who has filled the memory can still be removed.
    pub fn check_room(&self, commit: &Commit, time: u64) -> Result<(), Rejection> {
        if !commit.is_floating() || commit.change().only_removes_keys() {
            return Ok(());
        }
        // Only so many of the expired ones are counted as it takes to make room.
        let excess = (self.0.len() + 1).saturating_sub(limits::FLOATING_COMMITS);
        let expired = self.0.iter().take(excess).take_while(|(expires, _)| *expires <= time).count();
        let what = "accepted floating commits that have not expired yet (a commit that names its parent needs no room)";
        Rejection::unless_within(self.0.len() + 1 - expired, limits::FLOATING_COMMITS, what)
    }

    /// Remembers an accepted commit, if it floats.
    pub fn remember(&mut self, commit: &Commit) {
        if commit.is_floating()
            && let Some(expires) = commit.expires()
        {
            self.0.insert((expires, commit.id()));
        }
    }

    /// Forgets the commits that have expired. `time` must be an entry's, since a clock can go back.
    pub fn forget_expired(&mut self, time: u64) {
        while self.0.first().is_some_and(|(expires, _)| *expires <= time) {
            self.0.pop_first();
        }
    }
}
