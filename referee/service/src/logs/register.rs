//! The register as one process knows it: its tree, and the last registration of each log.

use std::collections::HashMap;

use ledger::store::{Author, Record, Store, StoreError};
use ledger::tree::{Frontier, StoredTree};
use ledger::{LogId, RegisterEntry, Registration};
use serde::{Deserialize, Serialize};

use super::error::Error;

/// Entries read from the store at once.
const PAGE: u64 = 1024;
/// The fewest entries between two snapshots. With more logs than this, there is one entry for each log.
const SNAPSHOT_ENTRIES: u64 = 1024;

/// Is given an entry that the referee may not have written, with its index. It fails unless the entry is true.
pub type Vetting<'a> = &'a dyn Fn(u64, &RegisterEntry) -> Result<(), Error>;

/// The entries of the register up to some size. Its serde form is its snapshot.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Register {
    tree: Frontier,
    /// The size in each log's last registration, and the index of that.
    latest: HashMap<LogId, (u64, u64)>,
    /// The time in its last entry of the kind `complete`.
    complete_before: u64,
    /// Its size when its snapshot was last saved or loaded.
    #[serde(skip)]
    saved_size: u64,
}

impl Register {
    /// The register as its snapshot has it, or an empty one if there is no snapshot that agrees with the store.
    pub fn from_snapshot(store: &dyn Store) -> Result<Self, StoreError> {
        let saved = store.snapshot(&LogId::REGISTER)?.and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let Some(saved) = saved else { return Ok(Self::default()) };
        let size = saved.tree.size();
        let agrees = size <= store.size(&LogId::REGISTER)?
            && StoredTree::new(store, LogId::REGISTER).root(size)? == saved.tree.root();
        Ok(if agrees { Self { saved_size: size, ..saved } } else { Self::default() })
    }

    pub fn tree(&self) -> &Frontier {
        &self.tree
    }

    pub fn complete_before(&self) -> u64 {
        self.complete_before
    }

    /// The size in the last registration of `log`, or 0 if it has none.
    pub fn size_of(&self, log: LogId) -> u64 {
        self.latest.get(&log).map_or(0, |(size, _)| *size)
    }

    /// The last registration of `log`, and its index.
    pub fn latest(&self, store: &dyn Store, log: LogId) -> Result<Option<(u64, Registration)>, StoreError> {
        let Some((size, index)) = self.latest.get(&log).copied() else { return Ok(None) };
        let damaged = || StoreError::damaged(&LogId::REGISTER, index, "it has changed");
        let (record, author) =
            store.read_with_authors(&LogId::REGISTER, index..index + 1)?.pop().ok_or_else(damaged)?;
        if author != Author::Referee {
            StoredTree::new(store, LogId::REGISTER).prove_last(&record, &self.tree)?;
        }
        match RegisterEntry::parse(&record.entry) {
            Some(RegisterEntry::Log(found)) if found.log == log && found.size == size => Ok(Some((index, found))),
            _ => Err(damaged()),
        }
    }

    /// Takes in the entries that the store has beyond its own.
    pub fn catch_up(&mut self, store: &dyn Store, vet: Vetting<'_>) -> Result<(), Error> {
        let size = store.size(&LogId::REGISTER)?;
        if size < self.tree.size() {
            return Err(StoreError::lost_entries(&LogId::REGISTER, size).into());
        }
        while self.tree.size() < size {
            let page = self.tree.size()..size.min(self.tree.size() + PAGE);
            for (record, author) in store.read_with_authors(&LogId::REGISTER, page)? {
                let entry = RegisterEntry::parse(&record.entry);
                let Some(entry) = entry.filter(|_| self.tree.completed_by(&record.entry) == record.hashes) else {
                    let why = "it does not follow from the entries before it";
                    return Err(StoreError::damaged(&LogId::REGISTER, record.index, why).into());
                };
                if author != Author::Referee {
                    vet(record.index, &entry)?;
                }
                self.apply(&entry, &record);
            }
            self.save_if_due(store);
        }
        Ok(())
    }

    /// Makes `entries` durable, and then takes them in. It fails with [`StoreError::Conflict`] if it was behind.
    pub fn append(&mut self, store: &dyn Store, entries: &[RegisterEntry]) -> Result<(), StoreError> {
        if entries.is_empty() {
            return Ok(());
        }
        let mut tree = self.tree.clone();
        let records: Vec<Record> =
            entries.iter().map(|entry| Record::appended_to(&mut tree, entry.to_bytes())).collect();
        store.append(&LogId::REGISTER, &records)?;
        entries.iter().zip(&records).for_each(|(entry, record)| self.apply(entry, record));
        self.save_if_due(store);
        Ok(())
    }

    fn apply(&mut self, entry: &RegisterEntry, record: &Record) {
        self.tree.push(&record.hashes);
        match entry {
            RegisterEntry::Log(Registration { log, size, .. }) if *size > self.size_of(*log) => {
                self.latest.insert(*log, (*size, record.index));
            }
            RegisterEntry::Complete { before } => self.complete_before = *before,
            _ => {}
        }
    }

    /// A snapshot is a cache, so a failure is only logged.
    fn save_if_due(&mut self, store: &dyn Store) {
        if self.tree.size() < self.saved_size + SNAPSHOT_ENTRIES.max(self.latest.len() as u64) {
            return;
        }
        self.saved_size = self.tree.size();
        let snapshot = serde_json::to_vec(self).map_err(|error| StoreError::Unavailable(error.to_string()));
        if let Err(error) = snapshot.and_then(|snapshot| store.save_snapshot(&LogId::REGISTER, &snapshot)) {
            tracing::warn!(%error, "the register's snapshot was not saved");
        }
    }
}
