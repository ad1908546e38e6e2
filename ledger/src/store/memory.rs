//! A store that lasts as long as its process: for simulations and tests.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use parking_lot::RwLock;

use super::{Author, ClockRecord, FloatingPools, PoolsInMemory, Store, StoreError, continues};
use crate::format::{CommitId, LogId};
use crate::tlog::Record;

/// Logs in memory.
#[derive(Default)]
pub struct MemoryStore {
    logs: RwLock<Logs>,
    floating_pools: PoolsInMemory,
}

#[derive(Default)]
struct Logs {
    /// The logs in the order of their creation.
    order: Vec<LogId>,
    records: HashMap<LogId, Vec<Record>>,
    commits: HashMap<(LogId, CommitId), u64>,
    snapshots: HashMap<LogId, Vec<u8>>,
    summaries: HashMap<LogId, Vec<u8>>,
    pools: HashMap<(LogId, String), Vec<u8>>,
    /// While there is a hold, the logs that are released from it.
    released: Option<HashSet<LogId>>,
    clock: ClockRecord,
}

impl Store for MemoryStore {
    fn append(&self, log: &LogId, records: &[Record]) -> Result<(), StoreError> {
        let logs = &mut *self.logs.write();
        if !continues(logs.records.get(log).map_or(0, Vec::len) as u64, records) {
            return Err(StoreError::Conflict);
        }
        for record in records {
            if record.index == 0 && *log != LogId::REGISTER {
                logs.order.push(*log);
            }
            if let Some(commit) = record.commit {
                logs.commits.insert((*log, commit), record.index);
            }
            logs.records.entry(*log).or_default().push(record.clone());
        }
        Ok(())
    }

    fn size(&self, log: &LogId) -> Result<u64, StoreError> {
        Ok(self.logs.read().records.get(log).map_or(0, Vec::len) as u64)
    }

    fn read(&self, log: &LogId, range: Range<u64>) -> Result<Vec<Record>, StoreError> {
        let logs = self.logs.read();
        let records = logs.records.get(log).and_then(|records| records.get(range.start as usize..range.end as usize));
        records.map(<[Record]>::to_vec).ok_or_else(|| StoreError::damaged(log, range.start, "it is missing"))
    }

    /// Only this process can have written them.
    fn read_with_authors(&self, log: &LogId, range: Range<u64>) -> Result<Vec<(Record, Author)>, StoreError> {
        Ok(Author::Referee.of_all(self.read(log, range)?))
    }

    fn find(&self, log: &LogId, commit: &CommitId) -> Result<Option<u64>, StoreError> {
        Ok(self.logs.read().commits.get(&(*log, *commit)).copied())
    }

    fn logs(&self, start: u64, limit: usize) -> Result<Vec<(u64, LogId)>, StoreError> {
        Ok((0..).zip(self.logs.read().order.iter().copied()).skip(start as usize).take(limit).collect())
    }

    fn keeps_register(&self) -> bool {
        true
    }

    fn snapshot(&self, log: &LogId) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.logs.read().snapshots.get(log).cloned())
    }

    fn save_snapshot(&self, log: &LogId, snapshot: &[u8]) -> Result<(), StoreError> {
        self.logs.write().snapshots.insert(*log, snapshot.to_vec());
        Ok(())
    }

    fn summary(&self, log: &LogId) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.logs.read().summaries.get(log).cloned())
    }

    fn save_summary(&self, log: &LogId, summary: &[u8]) -> Result<(), StoreError> {
        self.logs.write().summaries.insert(*log, summary.to_vec());
        Ok(())
    }

    fn pool(&self, log: &LogId, contract: &str) -> Result<Vec<u8>, StoreError> {
        Ok(self.logs.read().pools.get(&(*log, contract.to_owned())).cloned().unwrap_or_default())
    }

    fn swap_pool(&self, log: &LogId, contract: &str, old: &[u8], new: &[u8]) -> Result<(), StoreError> {
        let mut logs = self.logs.write();
        let pool = logs.pools.entry((*log, contract.to_owned())).or_default();
        if pool != old {
            return Err(StoreError::Conflict);
        }
        new.clone_into(pool);
        Ok(())
    }

    fn floating_pools(&self) -> Option<&dyn FloatingPools> {
        Some(&self.floating_pools)
    }

    fn clock_record(&self) -> Result<ClockRecord, StoreError> {
        Ok(self.logs.read().clock)
    }

    fn save_trusted_time(&self, time: u64) -> Result<(), StoreError> {
        self.logs.write().clock = ClockRecord { trusted: Some(time), ..ClockRecord::default() };
        Ok(())
    }

    fn save_refused_time(&self, time: u64) -> Result<(), StoreError> {
        let clock = &mut self.logs.write().clock;
        clock.refused = clock.trusted.and(Some(time));
        Ok(())
    }

    fn hold(&self) -> Result<(), StoreError> {
        self.logs.write().released = Some(HashSet::new());
        Ok(())
    }

    fn is_held(&self, log: Option<&LogId>) -> Result<bool, StoreError> {
        let logs = self.logs.read();
        let Some(released) = &logs.released else { return Ok(false) };
        Ok(log.is_none_or(|log| !released.contains(log)))
    }

    fn release(&self, log: Option<&LogId>) -> Result<(), StoreError> {
        let mut logs = self.logs.write();
        if let Some(log) = log
            && let Some(released) = &mut logs.released
        {
            released.insert(*log);
        } else {
            logs.released = None;
        }
        Ok(())
    }
}
