//! How much of a pool is read, counted in rows by a store that wraps another.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use contract_lang::Version;
use ledger::store::{FloatingPools, MemoryStore, Record, Store, StoreError};
use ledger::{CommitId, LogId};

use crate::club::{Club, note, pay};

#[derive(Default)]
struct CountingStore {
    inner: MemoryStore,
    /// If so, it is like a store that was written before there were floating commits.
    has_no_floating_pools: bool,
    rows_read: AtomicUsize,
}

impl Store for CountingStore {
    fn append(&self, log: &LogId, records: &[Record]) -> Result<(), StoreError> {
        self.inner.append(log, records)
    }

    fn size(&self, log: &LogId) -> Result<u64, StoreError> {
        self.inner.size(log)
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
        self.inner.hold()
    }

    fn is_held(&self, log: Option<&LogId>) -> Result<bool, StoreError> {
        self.inner.is_held(log)
    }

    fn release(&self, log: Option<&LogId>) -> Result<(), StoreError> {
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

#[test]
fn a_commit_reads_no_more_rows_in_a_full_pool() {
    let store = Arc::new(CountingStore::default());
    let mut club = Club::founded(store.clone(), Version::Two);
    for amount in 0..2000 {
        club.send(&club.floating(pay(amount)), "ann");
    }
    // Each reads its own row, and bears its share of the tidyings.
    assert!(store.rows_read.swap(0, SeqCst) <= 2000 * 4);

    club.commit(note(), "cy");
    assert_eq!(club.send(&club.floating(pay(-1)), "ann bob"), "entered");
    assert_eq!(store.rows_read.load(SeqCst), 0);
    assert_eq!(club.send(&club.floating(pay(1999)), "bob"), "entered");
    assert_eq!(store.rows_read.load(SeqCst), 2);
    assert!((1024..=1536).contains(&club.stored_rows()));
}

#[test]
fn signatures_are_pooled_in_memory_if_the_store_has_no_place_for_them() {
    let store = CountingStore { has_no_floating_pools: true, ..CountingStore::default() };
    let mut club = Club::founded(Arc::new(store), Version::Two);
    let payment = club.floating(pay(1));
    club.send(&payment, "ann");
    club.commit(note(), "cy");
    assert_eq!(club.send(&payment, "bob"), "entered");
}
