//! Where a store keeps the signatures on floating commits.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::StoreError;
use crate::format::{CommitId, LogId};

/// The pools of floating commits. A contract's pool has a *row* of bytes for each commit, so that reading or changing
/// one costs the same however many there are. An empty row is the same as none, and takes no room.
///
/// Rows should outlast the process, but a store may lose any of them.
pub trait FloatingPools: Send + Sync {
    /// The row of one commit.
    fn row(&self, log: &LogId, contract: &str, commit: &CommitId) -> Result<Vec<u8>, StoreError>;

    /// Replaces a row if it is still `old`, and otherwise fails with [`StoreError::Conflict`].
    fn swap_row(
        &self,
        log: &LogId,
        contract: &str,
        commit: &CommitId,
        old: &[u8],
        new: &[u8],
    ) -> Result<(), StoreError>;

    /// Every row of one contract, in any order.
    fn rows(&self, log: &LogId, contract: &str) -> Result<Vec<(CommitId, Vec<u8>)>, StoreError>;
}

/// The rows of one contract.
type Rows = BTreeMap<CommitId, Vec<u8>>;

/// Pools that last as long as their process.
#[derive(Default)]
pub(crate) struct PoolsInMemory(Mutex<BTreeMap<(LogId, String), Rows>>);

impl FloatingPools for PoolsInMemory {
    fn row(&self, log: &LogId, contract: &str, commit: &CommitId) -> Result<Vec<u8>, StoreError> {
        let pools = self.0.lock();
        let row = pools.get(&(*log, contract.to_owned())).and_then(|rows| rows.get(commit));
        Ok(row.cloned().unwrap_or_default())
    }

    fn swap_row(
        &self,
        log: &LogId,
        contract: &str,
        commit: &CommitId,
        old: &[u8],
        new: &[u8],
    ) -> Result<(), StoreError> {
        let mut pools = self.0.lock();
        let rows = pools.entry((*log, contract.to_owned())).or_default();
        if rows.get(commit).map_or(&[][..], Vec::as_slice) != old {
            return Err(StoreError::Conflict);
        }
        if new.is_empty() {
            rows.remove(commit);
        } else {
            rows.insert(*commit, new.to_vec());
        }
        Ok(())
    }

    fn rows(&self, log: &LogId, contract: &str) -> Result<Vec<(CommitId, Vec<u8>)>, StoreError> {
        let rows = self.0.lock().get(&(*log, contract.to_owned())).cloned();
        Ok(rows.into_iter().flatten().collect())
    }
}
