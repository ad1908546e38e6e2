//! A store that wraps another, counts what is asked of it, and fails when it is told to.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};

use ledger::store::{FloatingPools, MemoryStore, Record, Store, StoreError};
use ledger::{CommitId, LogId};

#[derive(Default)]
pub struct CountingStore {
    pub inner: MemoryStore,
    /// If so, it is like a store that was written before there were floating commits.
    pub has_no_floating_pools: bool,
    pub rows_read: AtomicUsize,
    /// The most records that it has been offered at once.
    pub longest_append: AtomicUsize,
    pub fails_appends: AtomicBool,
    /// So many entries at the end of each log are not counted, as if they had been lost.
    pub hidden_entries: AtomicU64,
    /// Each hold or release counts this down, and fails instead of bringing it to 0. Stores can share it.
    pub countdown: Arc<AtomicUsize>,
}

impl CountingStore {
    fn count_down(&self) -> Result<(), StoreError> {
        match self.countdown.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)) {
            Ok(1) => Err(StoreError::Unavailable("it was told to fail".into())),
            _ => Ok(()),
        }
    }
}

impl Store for CountingStore {
    fn append(&self, log: &LogId, records: &[Record]) -> Result<(), StoreError> {
        self.longest_append.fetch_max(records.len(), SeqCst);
        if self.fails_appends.load(SeqCst) {
            return Err(StoreError::Unavailable("it was told to fail".into()));
        }
        self.inner.append(log, records)
    }

    fn size(&self, log: &LogId) -> Result<u64, StoreError> {
        Ok(self.inner.size(log)? - self.hidden_entries.load(SeqCst))
    }

    fn read(&self, log: &LogId, range: Range<u64>) -> Result<Vec<Record>, StoreError> {
        self.inner.read(log, range)
    }

    fn find(&self, log: &LogId, commit: &CommitId) -> Result<Option<u64>, StoreError> {
        self.inner.find(log, commit)
    }

    fn logs(&self, start: u64, limit: usize) -> Result<Vec<(u64, LogId)>, StoreError> {
        self.inner.logs(start, limit)
    }

    fn snapshot(&self, log: &LogId) -> Result<Option<Vec<u8>>, StoreError> {
        self.inner.snapshot(log)
    }

    fn save_snapshot(&self, log: &LogId, snapshot: &[u8]) -> Result<(), StoreError> {
        self.inner.save_snapshot(log, snapshot)
    }

    fn pool(&self, log: &LogId, contract: &str) -> Result<Vec<u8>, StoreError> {
        self.inner.pool(log, contract)
    }

    fn swap_pool(&self, log: &LogId, contract: &str, old: &[u8], new: &[u8]) -> Result<(), StoreError> {
        self.inner.swap_pool(log, contract, old, new)
    }

    fn hold(&self) -> Result<(), StoreError> {
        self.hold_all_but(&[])
    }

    fn hold_all_but(&self, logs: &[LogId]) -> Result<(), StoreError> {
        self.count_down()?;
        self.inner.hold_all_but(logs)
    }

    fn is_held(&self, log: Option<&LogId>) -> Result<bool, StoreError> {
        self.inner.is_held(log)
    }

    fn release(&self, log: Option<&LogId>) -> Result<(), StoreError> {
        self.count_down()?;
        self.inner.release(log)
    }

    fn floating_pools(&self) -> Option<&dyn FloatingPools> {
        if self.has_no_floating_pools { None } else { Some(self) }
    }
}

impl FloatingPools for CountingStore {
    fn row(&self, log: &LogId, contract: &str, commit: &CommitId) -> Result<Vec<u8>, StoreError> {
        self.rows_read.fetch_add(1, SeqCst);
        self.inner.floating_pools().unwrap().row(log, contract, commit)
    }

    fn swap_row(
        &self,
        log: &LogId,
        contract: &str,
        commit: &CommitId,
        old: &[u8],
        new: &[u8],
    ) -> Result<(), StoreError> {
        self.inner.floating_pools().unwrap().swap_row(log, contract, commit, old, new)
    }

    fn rows(&self, log: &LogId, contract: &str) -> Result<Vec<(CommitId, Vec<u8>)>, StoreError> {
        let rows = self.inner.floating_pools().unwrap().rows(log, contract)?;
        self.rows_read.fetch_add(rows.len(), SeqCst);
        Ok(rows)
    }
}
