//! The embedded store: a journal that makes entries durable, and sled, which serves them.
//!
//! The parts are these:
//!
//! - The *journal* is one file to which every record is appended, as a *frame*.
//! - The *catalog* has the size of every log.
//! - The *mirror* is a second copy of the frames, in sled, where they can be looked up.
//! - The *backlog* holds the frames that the mirror has not been given yet.
//! - The *caches* are files for what is too large for sled.
//! - The *janitor* is a thread that empties the backlog and does other chores.
//!
//! A group of records is appended to the journal with one `fdatasync`, and only then counted in the catalog. Readers go
//! by the catalog, so they never see what is not durable, and notice when sled has lost something. sled is given the
//! records a moment later, or as soon as anyone reads.

mod backlog;
mod caches;
mod catalog;
mod clock_file;
mod folder;
mod frame;
mod hold;
mod janitor;
mod journal;
mod journal_index;
mod mirror;
mod pools;
mod recovery;
mod shared;
mod trouble;

use std::ops::Range;
use std::sync::Arc;

use caches::CacheFile;
pub use folder::DataFolder;
pub use frame::Frame;
use janitor::Janitor;
pub use mirror::panic_is_handled;
use pools::{Pools, missing_if_full};
use shared::Shared;

use crate::format::{CommitId, LogId};
use crate::store::{Append, Author, ClockRecord, FloatingPools, Store, StoreError};
use crate::tlog::Record;

/// The store in a data folder.
pub struct SledStore {
    /// This comes first, so that the janitor has stopped before the rest is dropped.
    _janitor: Janitor,
    shared: Arc<Shared>,
    pools: Pools,
}

impl SledStore {
    /// Opens the store, catching sled up with the journal and repairing either from the other.
    pub fn open(folder: DataFolder) -> Result<Self, StoreError> {
        let (shared, unchecked) = Shared::recover(folder)?;
        let shared = Arc::new(shared);
        let janitor = Janitor::start(shared.clone(), unchecked).map_err(|error| shared.explain(error))?;
        Ok(Self { _janitor: janitor, pools: Pools::new(shared.clone()), shared })
    }
}

impl Store for SledStore {
    fn append(&self, log: &LogId, records: &[Record]) -> Result<(), StoreError> {
        let shared = &self.shared;
        let outcome = shared.group.run((*log, records.to_vec()), |appends| shared.write(appends));
        outcome.unwrap_or_else(|| {
            let cause = shared.explain(std::io::Error::other("a write was cut short"));
            Err(shared.stop_writing(cause))
        })
    }

    fn append_all(&self, appends: Vec<Append>) -> Vec<Result<(), StoreError>> {
        self.shared.write(appends)
    }

    fn size(&self, log: &LogId) -> Result<u64, StoreError> {
        Ok(self.shared.catalog.read().size(log))
    }

    fn read(&self, log: &LogId, range: Range<u64>) -> Result<Vec<Record>, StoreError> {
        if range.end > self.size(log)? {
            return Err(StoreError::damaged(log, range.end - 1, "it is missing"));
        }
        self.shared.read(log, range)
    }

    /// A frame's checksum shows any accident, and whoever can forge one can also take the private key in the folder.
    fn read_with_authors(&self, log: &LogId, range: Range<u64>) -> Result<Vec<(Record, Author)>, StoreError> {
        Ok(Author::Referee.of_all(self.read(log, range)?))
    }

    fn find(&self, log: &LogId, commit: &CommitId) -> Result<Option<u64>, StoreError> {
        let size = self.size(log)?;
        let Some(index) = self.shared.find(commit)?.filter(|index| *index < size) else { return Ok(None) };
        // sled lists commits without their logs and without a checksum, so the record must confirm the index.
        Ok((self.record(log, index)?.commit == Some(*commit)).then_some(index))
    }

    fn logs(&self, start: u64, limit: usize) -> Result<Vec<(u64, LogId)>, StoreError> {
        let catalog = self.shared.catalog.read();
        let page = catalog.logs().iter().skip(start as usize).take(limit);
        Ok(page.zip(start..).map(|((log, _), number)| (number, *log)).collect())
    }

    fn keeps_register(&self) -> bool {
        true
    }

    fn snapshot(&self, log: &LogId) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(CacheFile::of_snapshot(self.shared.folder.path(), log).load())
    }

    fn save_snapshot(&self, log: &LogId, snapshot: &[u8]) -> Result<(), StoreError> {
        CacheFile::of_snapshot(self.shared.folder.path(), log)
            .save(snapshot)
            .map_err(|error| self.shared.explain(error))
    }

    fn summary(&self, log: &LogId) -> Result<Option<Vec<u8>>, StoreError> {
        missing_if_full(self.shared.with_mirror(|mirror| mirror.summary(log)))
    }

    fn save_summary(&self, log: &LogId, summary: &[u8]) -> Result<(), StoreError> {
        self.shared.with_mirror(|mirror| mirror.save_summary(log, summary))
    }

    fn pool(&self, log: &LogId, contract: &str) -> Result<Vec<u8>, StoreError> {
        self.pools.pool_of_head(log, contract)
    }

    fn swap_pool(&self, log: &LogId, contract: &str, old: &[u8], new: &[u8]) -> Result<(), StoreError> {
        self.pools.swap_pool_of_head(log, contract, old, new)
    }

    fn floating_pools(&self) -> Option<&dyn FloatingPools> {
        Some(&self.pools)
    }

    fn hold(&self) -> Result<(), StoreError> {
        self.hold_all_but(&[])
    }

    fn hold_all_but(&self, logs: &[LogId]) -> Result<(), StoreError> {
        self.shared.hold.begin(logs).map_err(|error| self.shared.explain(error))
    }

    fn is_held(&self, log: Option<&LogId>) -> Result<bool, StoreError> {
        Ok(self.shared.hold.covers(log))
    }

    fn release(&self, log: Option<&LogId>) -> Result<(), StoreError> {
        self.shared.hold.release(log).map_err(|error| self.shared.explain(error))
    }

    fn clock_record(&self) -> Result<ClockRecord, StoreError> {
        self.shared.folder.clock_record()
    }

    fn save_trusted_time(&self, time: u64) -> Result<(), StoreError> {
        self.shared.folder.save_trusted_time(time)
    }

    fn save_refused_time(&self, time: u64) -> Result<(), StoreError> {
        self.shared.folder.save_refused_time(time)
    }

    fn health(&self) -> Result<(), StoreError> {
        self.shared.health()
    }
}
