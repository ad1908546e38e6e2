//! The pools of the embedded store. They are in sled, but for the large ones.

use std::sync::Arc;

use parking_lot::Mutex;

use super::caches::CacheFile;
use super::shared::Shared;
use crate::format::{CommitId, LogId};
use crate::store::{FloatingPools, StoreError};

/// A larger pool has a file of its own.
const MOST_BYTES_IN_SLED: usize = 32 * 1024;
/// What sled has in the place of such a pool. A release that knows nothing of these files takes it for an empty one.
const IN_A_FILE: &[u8] = b"in a file";

/// While the disk is full sled may be closed, and what it holds is then missing for a while.
pub fn missing_if_full<T: Default>(read: Result<T, StoreError>) -> Result<T, StoreError> {
    match read {
        Err(StoreError::Full(_)) => Ok(T::default()),
        other => other,
    }
}

pub struct Pools {
    shared: Arc<Shared>,
    /// A swap of a pool holds the one that its log's id picks.
    locks: [Mutex<()>; 32],
}

impl Pools {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self { shared, locks: Default::default() }
    }

    /// What sled has for a pool, and the pool itself.
    fn find_pool(&self, log: &LogId, contract: &str) -> Result<(Vec<u8>, Vec<u8>), StoreError> {
        let in_sled = self.shared.with_mirror(|mirror| mirror.pool(log, contract))?;
        let pool = if in_sled == IN_A_FILE {
            self.pool_file(log, contract).load().unwrap_or_default()
        } else {
            in_sled.clone()
        };
        Ok((in_sled, pool))
    }

    fn pool_file(&self, log: &LogId, contract: &str) -> CacheFile {
        CacheFile::of_pool(self.shared.folder.path(), log, contract)
    }

    pub(super) fn pool_of_head(&self, log: &LogId, contract: &str) -> Result<Vec<u8>, StoreError> {
        missing_if_full(self.find_pool(log, contract).map(|(_, pool)| pool))
    }

    pub(super) fn swap_pool_of_head(
        &self,
        log: &LogId,
        contract: &str,
        old: &[u8],
        new: &[u8],
    ) -> Result<(), StoreError> {
        let _one_at_a_time = self.locks[usize::from(log.0[0]) % self.locks.len()].lock();
        let (old_in_sled, pool) = self.find_pool(log, contract)?;
        if pool != old {
            return Err(StoreError::Conflict);
        }
        let needs_a_file = new.len() > MOST_BYTES_IN_SLED || new == IN_A_FILE;
        if needs_a_file {
            self.pool_file(log, contract).save(new).map_err(|error| self.shared.explain(error))?;
        } else if old_in_sled == IN_A_FILE {
            self.pool_file(log, contract).remove().map_err(|error| self.shared.explain(error))?;
        }
        let new_in_sled = if needs_a_file { IN_A_FILE } else { new };
        let swapped = self.shared.with_mirror(|mirror| mirror.swap_pool(log, contract, &old_in_sled, new_in_sled))?;
        if swapped { Ok(()) } else { Err(StoreError::Conflict) }
    }
}

impl FloatingPools for Pools {
    fn row(&self, log: &LogId, contract: &str, commit: &CommitId) -> Result<Vec<u8>, StoreError> {
        missing_if_full(self.shared.with_mirror(|mirror| mirror.row(log, contract, commit)))
    }

    fn swap_row(
        &self,
        log: &LogId,
        contract: &str,
        commit: &CommitId,
        old: &[u8],
        new: &[u8],
    ) -> Result<(), StoreError> {
        let swapped = self.shared.with_mirror(|mirror| mirror.swap_row(log, contract, commit, old, new))?;
        if swapped { Ok(()) } else { Err(StoreError::Conflict) }
    }

    fn rows(&self, log: &LogId, contract: &str) -> Result<Vec<(CommitId, Vec<u8>)>, StoreError> {
        missing_if_full(self.shared.with_mirror(|mirror| mirror.rows(log, contract)))
    }
}
