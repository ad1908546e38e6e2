//! Copying entries into a store, which may have the start of each log already.

use std::collections::HashMap;

use contract_lang::Version;

use super::{Append, Store, StoreError, StoredTree};
use crate::format::{Body, Entry, LogId};
use crate::tlog::{Frontier, Record};

/// The bytes of the entries that are written with one sync.
const BATCH_BYTES: usize = 4 << 20;
/// Entries, or logs, read at once.
const PAGE: u64 = 256;

/// What a store holds after an [`Import`]. Its register is not counted.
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
    logs: HashMap<LogId, CopiedLog>,
    batch: Batch,
    done: Imported,
}

/// How far the copy of one log has come.
struct CopiedLog {
    /// The tree over the records taken so far.
    tree: Frontier,
    /// The entries that the destination had of this log before the copy.
    size_before: u64,
}

/// The records that wait to be written, with one append for each log.
#[derive(Default)]
struct Batch {
    appends: Vec<Append>,
    /// Where each log's append is in `appends`.
    places: HashMap<LogId, usize>,
    bytes: usize,
}

impl Batch {
    fn push(&mut self, log: LogId, record: Record) {
        self.bytes += record.entry.len();
        let place = *self.places.entry(log).or_insert(self.appends.len());
        if place == self.appends.len() {
            self.appends.push((log, Vec::new()));
        }
        let (_, records) = &mut self.appends[place];
        records.push(record);
    }
}

fn diverged(log: &LogId) -> StoreError {
    StoreError::Unavailable(format!(
        "the destination has entries of {} that the source lacks; copy to an empty one",
        log.in_words()
    ))
}

/// Calls `visit` for every log of `store`, in the order of creation.
pub fn each_log(store: &dyn Store, mut visit: impl FnMut(LogId) -> Result<(), StoreError>) -> Result<(), StoreError> {
    let mut start = 0;
    loop {
        let page = store.logs(start, PAGE as usize)?;
        let Some((last, _)) = page.last() else { return Ok(()) };
        start = last + 1;
        for (_, log) in page {
            visit(log)?;
        }
    }
}

/// Calls `visit` for the register of `store` if it has an entry, and then for every log.
///
/// So in a copy of a store that is being served, the register never speaks of entries that the copy lacks.
fn register_and_each_log(
    store: &dyn Store,
    mut visit: impl FnMut(LogId) -> Result<(), StoreError>,
) -> Result<(), StoreError> {
    if store.keeps_register() && store.size(&LogId::REGISTER)? > 0 {
        visit(LogId::REGISTER)?;
    }
    each_log(store, visit)
}

/// Copies the signatures that `from` has pooled for floating commits, which may have waited for weeks.
///
/// No referee may be serving either store. If one of them has no place for such signatures, nothing is copied.
pub fn copy_floating_pools(from: &dyn Store, to: &dyn Store) -> Result<(), StoreError> {
    let Some((source, destination)) = from.floating_pools().zip(to.floating_pools()) else { return Ok(()) };
    each_log(from, |log| {
        // A log whose charter this release cannot read has no pool that it could use.
        let Ok(Entry { body: Body::Charter(charter), .. }) = Entry::parse(&from.record(&log, 0)?.entry) else {
            return Ok(());
        };
        if charter.version() == Version::One {
            return Ok(());
        }
        for contract in charter.founders().keys() {
            for (commit, row) in source.rows(&log, contract)? {
                let old = destination.row(&log, contract, &commit)?;
                destination.swap_row(&log, contract, &commit, &old, &row)?;
            }
        }
        Ok(())
    })
}

impl<'a> Import<'a> {
    /// Begins a copy into `to`.
    pub fn new(to: &'a dyn Store) -> Self {
        Self { to, logs: HashMap::new(), batch: Batch::default(), done: Imported::default() }
    }

    /// Takes the next record of `log`.
    pub fn push(&mut self, log: LogId, record: Record) -> Result<(), StoreError> {
        let is_log = log != LogId::REGISTER;
        if !is_log && !self.to.keeps_register() {
            return Ok(());
        }
        if record.index == 0 {
            self.logs.insert(log, CopiedLog { tree: Frontier::default(), size_before: self.to.size(&log)? });
        }
        let out_of_place = || StoreError::damaged(&log, record.index, "it does not follow from the entries before it");
        let CopiedLog { tree, size_before } = self.logs.get_mut(&log).ok_or_else(out_of_place)?;
        if tree.size() != record.index || tree.completed_by(&record.entry) != record.hashes {
            return Err(out_of_place());
        }
        tree.push(&record.hashes);
        self.done.entries += u64::from(is_log);
        // What the destination had must be the start of this very log, before anything is added to it.
        if tree.size() == *size_before && StoredTree::new(self.to, log).root(*size_before)? != tree.root() {
            return Err(diverged(&log));
        }
        if tree.size() > *size_before {
            self.done.new_entries += u64::from(is_log);
            self.batch.push(log, record);
        }
        if self.batch.bytes >= BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    /// Takes the register and every log of `from`, each as far as it goes when its turn comes. `tick` is called for each entry.
    pub fn push_all(&mut self, from: &dyn Store, tick: impl Fn()) -> Result<(), StoreError> {
        register_and_each_log(from, |log| {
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
        let batch = std::mem::take(&mut self.batch);
        self.to.append_all(batch.appends).into_iter().collect()
    }

    /// Writes the rest, and checks that the store has exactly the logs that it was given, with the same roots.
    pub fn finish(mut self) -> Result<Imported, StoreError> {
        self.flush()?;
        register_and_each_log(self.to, |log| {
            let CopiedLog { tree, .. } = self.logs.get(&log).ok_or_else(|| diverged(&log))?;
            if self.to.size(&log)? != tree.size() || StoredTree::new(self.to, log).root(tree.size())? != tree.root() {
                return Err(diverged(&log));
            }
            self.done.logs += u64::from(log != LogId::REGISTER);
            Ok(())
        })?;
        Ok(self.done)
    }
}
