//! What every store can do.

use std::ops::Range;

use super::{ClockRecord, FloatingPools, SealKey, StoreError};
use crate::format::{CommitId, LogId};
use crate::tlog::Record;

/// What a store knows of who wrote a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Author {
    /// Someone who has the referee's private key, so its signatures are not verified again.
    Referee,
    /// Anyone who can write to the store, so its signatures are verified before the referee signs over it.
    Unknown,
}

impl Author {
    /// Names this as the author of each of `records`.
    pub(super) fn of_all(self, records: Vec<Record>) -> Vec<(Record, Self)> {
        records.into_iter().map(|record| (record, self)).collect()
    }
}

/// Consecutive records for one log.
pub type Append = (LogId, Vec<Record>);

/// What other processes have done to a store that they share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum News {
    /// This log has been given this many entries. They may not be durable yet, and if so a failover can take them back.
    /// With 0, it is one of the log's pools that has grown.
    Grown(LogId, u64),
    /// Some news may have been lost, so any log may have grown.
    Missed,
}

/// A function that is told of [`News`]. It must not block.
pub type Listener = Box<dyn Fn(News) + Send + Sync>;

/// Durable, append-only logs. Every method may block, and may be called from many threads.
pub trait Store: Send + Sync {
    /// Appends consecutive `records` if the first one's index is the log's size. When it returns, they are durable.
    fn append(&self, log: &LogId, records: &[Record]) -> Result<(), StoreError>;

    /// Does several appends, at the cost of one where it can, and gives the outcome of each.
    fn append_all(&self, appends: Vec<Append>) -> Vec<Result<(), StoreError>> {
        appends.iter().map(|(log, records)| self.append(log, records)).collect()
    }

    /// The number of durable entries; 0 if there is no such log. A referee signs for this many, so a store that sees
    /// entries which it could still lose either waits until they are durable or fails.
    fn size(&self, log: &LogId) -> Result<u64, StoreError>;

    /// Every record in `range`, which must lie within the log.
    fn read(&self, log: &LogId, range: Range<u64>) -> Result<Vec<Record>, StoreError>;

    /// The records that [`Self::read`] gives, each with its author.
    fn read_with_authors(&self, log: &LogId, range: Range<u64>) -> Result<Vec<(Record, Author)>, StoreError> {
        Ok(Author::Unknown.of_all(self.read(log, range)?))
    }

    /// Has the store seal what it writes with `key`, and return no snapshot that lacks the seal. A store that only the
    /// holder of the referee's private key can write to needs no seals, and does nothing.
    fn seal_with(&self, _key: SealKey) {}

    /// The index of the entry that accepted `commit`.
    fn find(&self, log: &LogId, commit: &CommitId) -> Result<Option<u64>, StoreError>;

    /// Up to `limit` logs in the order of their creation, each with its number, from the number `start` on.
    fn logs(&self, start: u64, limit: usize) -> Result<Vec<(u64, LogId)>, StoreError>;

    /// Whether it can keep a register. That is stored like a log, as [`LogId::REGISTER`], but [`Self::logs`] leaves it out.
    fn keeps_register(&self) -> bool {
        false
    }

    /// The last snapshot saved for a log, unless the store has lost it, which it may.
    fn snapshot(&self, log: &LogId) -> Result<Option<Vec<u8>>, StoreError>;

    /// Replaces a log's snapshot.
    fn save_snapshot(&self, log: &LogId, snapshot: &[u8]) -> Result<(), StoreError>;

    /// What was last saved for showing `log` in a list. A store may lose it, or keep none at all.
    fn summary(&self, _log: &LogId) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(None)
    }

    /// Replaces a log's summary.
    fn save_summary(&self, _log: &LogId, _summary: &[u8]) -> Result<(), StoreError> {
        Ok(())
    }

    /// The signatures pooled for the commits that name one contract's head. Empty if there are none, or if the store has
    /// lost them, which it may.
    fn pool(&self, log: &LogId, contract: &str) -> Result<Vec<u8>, StoreError>;

    /// Replaces a contract's pool if it is still `old`, and otherwise fails with [`StoreError::Conflict`].
    fn swap_pool(&self, log: &LogId, contract: &str, old: &[u8], new: &[u8]) -> Result<(), StoreError>;

    /// Where it keeps the signatures on floating commits. If it has no place for them, they stay in memory for as long
    /// as their log does.
    fn floating_pools(&self) -> Option<&dyn FloatingPools> {
        None
    }

    /// Marks the store as a copy, which may lack entries that the original went on to sign for. Every log, even one
    /// that the copy does not have, is then held until it is released. Appends still work: the hold is a referee's
    /// to honour.
    fn hold(&self) -> Result<(), StoreError>;

    /// Does [`Self::hold`] and releases `logs`. A store should do that so that a crash cannot leave it held without them.
    fn hold_all_but(&self, logs: &[LogId]) -> Result<(), StoreError> {
        self.hold()?;
        logs.iter().try_for_each(|log| self.release(Some(log)))
    }

    /// Whether `log` is held; with `None`, whether any is.
    fn is_held(&self, log: Option<&LogId>) -> Result<bool, StoreError>;

    /// Ends the hold on `log`; with `None`, on all.
    fn release(&self, log: Option<&LogId>) -> Result<(), StoreError>;

    /// What it knows of the time. A store that keeps no such record knows nothing.
    fn clock_record(&self) -> Result<ClockRecord, StoreError> {
        Ok(ClockRecord::default())
    }

    /// Records that `time` is the present and is trusted, and forgets any refused time. This is also how an operator
    /// confirms a clock that has jumped.
    fn save_trusted_time(&self, _time: u64) -> Result<(), StoreError> {
        Ok(())
    }

    /// Records, beside the trusted time if there is one, that a clock has jumped to `time`.
    fn save_refused_time(&self, _time: u64) -> Result<(), StoreError> {
        Ok(())
    }

    /// Has `listener` told what other processes append. A store that has one process never calls it.
    fn listen(&self, _listener: Listener) {}

    /// Tells other processes that signatures have been added to a pool of `log`. They may fail to hear of it.
    fn announce_pooling(&self, _log: &LogId) {}

    /// Whether it can take writes.
    fn health(&self) -> Result<(), StoreError> {
        Ok(())
    }

    /// One record, which must exist.
    fn record(&self, log: &LogId, index: u64) -> Result<Record, StoreError> {
        self.read(log, index..index + 1)?.pop().ok_or_else(|| StoreError::damaged(log, index, "it is missing"))
    }
}

/// Whether `records` carry on a log of `size` entries.
pub(super) fn continues(size: u64, records: &[Record]) -> bool {
    records.iter().zip(size..).all(|(record, index)| record.index == index)
}
