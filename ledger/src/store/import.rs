//! Copying entries into a store, which may have the start of each log already.

use std::collections::HashMap;

use super::{Append, Store, StoreError, StoredTree};
use crate::format::LogId;
use crate::tlog::{Frontier, Record};

/// Entries written with one sync.
const BATCH_BYTES: usize = 4 << 20;
/// Entries, or logs, read at once.
const PAGE: u64 = 256;

/// What a store holds after an [`Import`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Imported {
    /// Logs.
    pub logs: u64,
    /// Their entries.
    pub entries: u64,
    /// Those of the entries that it did not have before.
    pub new_entries: u64,
}

/// A copy in progress. It hashes every entry again, so damage is not copied, and it never joins two histories.
pub struct Import<'a> {
    to: &'a dyn Store,
    /// Each log's tree so far, and its size in `to` at the start.
    logs: HashMap<LogId, (Frontier, u64)>,
    batch: Vec<Append>,
    places: HashMap<LogId, usize>,
    batch_bytes: usize,
    done: Imported,
}

fn diverged(log: &LogId) -> StoreError {
    StoreError::Unavailable(format!(
        "the destination has entries of log {log} that the source lacks; copy to an empty one"
    ))
}

/// Every log of `store`, in the order of creation.
fn each_log(store: &dyn Store, mut visit: impl FnMut(LogId) -> Result<(), StoreError>) -> Result<(), StoreError> {
    let mut start = 0;
    loop {
        let page = store.logs(start, PAGE as usize)?;
        let Some((last, _)) = page.last() else { return Ok(()) };
        start = last + 1;
        page.into_iter().try_for_each(|(_, log)| visit(log))?;
    }
}

impl<'a> Import<'a> {
    /// Begins a copy into `to`.
    pub fn new(to: &'a dyn Store) -> Self {
        let (logs, batch, places, done) = Default::default();
        Self { to, logs, batch, places, batch_bytes: 0, done }
    }

    /// Takes the next record of `log`.
    pub fn push(&mut self, log: LogId, record: Record) -> Result<(), StoreError> {
        if record.index == 0 {
            self.logs.insert(log, (Frontier::default(), self.to.size(&log)?));
        }
        let next = |(tree, _): &&mut (Frontier, u64)| {
            tree.size() == record.index && tree.completed_by(&record.entry) == record.hashes
        };
        let Some((tree, had)) = self.logs.get_mut(&log).filter(next) else {
            return Err(StoreError::damaged(&log, record.index, "it does not follow from the entries before it"));
        };
        tree.push(&record.hashes);
        self.done.entries += 1;
        if tree.size() == *had && StoredTree::new(self.to, log).root(*had)? != tree.root() {
            return Err(diverged(&log));
        }
        if tree.size() > *had {
            self.done.new_entries += 1;
            self.batch_bytes += record.entry.len();
            let place = *self.places.entry(log).or_insert(self.batch.len());
            self.batch.extend((place == self.batch.len()).then(|| (log, Vec::new())));
            self.batch[place].1.push(record);
        }
        if self.batch_bytes >= BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    /// Takes every log of `from`, each as far as it goes when its turn comes. `tick` is called for each entry.
    pub fn push_all(&mut self, from: &dyn Store, tick: impl Fn()) -> Result<(), StoreError> {
        each_log(from, |log| {
            let size = from.size(&log)?;
            for start in (0..size).step_by(PAGE as usize) {
                for record in from.read(&log, start..size.min(start + PAGE))? {
                    self.push(log, record)?;
                    tick();
                }
            }
            Ok(())
        })
    }

    fn flush(&mut self) -> Result<(), StoreError> {
        self.places.clear();
        self.batch_bytes = 0;
        self.to.append_all(std::mem::take(&mut self.batch)).into_iter().collect()
    }

    /// Writes the rest, and checks that the store has exactly the logs that it was given, with the same roots.
    pub fn finish(mut self) -> Result<Imported, StoreError> {
        self.flush()?;
        each_log(self.to, |log| match self.logs.get(&log) {
            Some((tree, _))
                if self.to.size(&log)? == tree.size()
                    && StoredTree::new(self.to, log).root(tree.size())? == tree.root() =>
            {
                self.done.logs += 1;
                Ok(())
            }
            _ => Err(diverged(&log)),
        })?;
        Ok(self.done)
    }
}
