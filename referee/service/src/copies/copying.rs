//! Backup and migration.

use ledger::store::{DataFolder, Handover, Import, Imported, Store, StoreError, copy_floating_pools};

/// Why a store cannot take a copy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CopyError {
    /// It has logs of its own, and is not held.
    #[error("it has logs and is no read-only copy, so a referee may depend on it; copy to a new place")]
    InUse,
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// What a migration did.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Migration {
    /// What the destination has now.
    pub imported: Imported,
    /// Whether the source was itself a held copy. If so, the destination holds the same logs.
    pub was_held: bool,
}

/// A store that is being copied to. It is new, or is what an earlier copy left, which is then brought up to date.
///
/// Each method calls `on_entry` for every entry that it reads.
pub struct Destination<'a> {
    store: &'a dyn Store,
    handover: Handover<'a>,
}

impl<'a> Destination<'a> {
    /// Holds `store`, so that a copy which is cut short is never taken for the whole.
    pub fn new(store: &'a dyn Store) -> Result<Self, CopyError> {
        if !store.is_held(None)? && !store.logs(0, 1)?.is_empty() {
            return Err(CopyError::InUse);
        }
        Ok(Self { store, handover: Handover::begin(store)? })
    }

    /// Copies every log of `source`, which other processes may be serving meanwhile.
    pub fn back_up(&self, source: &dyn Store, on_entry: &dyn Fn()) -> Result<Imported, StoreError> {
        let mut import = Import::new(self.store);
        import.push_all(source, on_entry)?;
        import.finish()
    }

    /// Copies the acknowledged entries in the journal of `source`, which a referee may be serving meanwhile.
    pub fn back_up_folder(&self, source: &DataFolder, on_entry: &dyn Fn()) -> Result<Imported, StoreError> {
        let mut import = Import::new(self.store);
        for frame in source.acknowledged_records_with_register()? {
            on_entry();
            let frame = frame?;
            import.push(frame.log, frame.record)?;
        }
        import.finish()
    }

    /// Copies every log of `source`, which no referee may be serving, and takes its place. If that is cut short, it can
    /// be done again with the same `name` for the destination.
    pub fn migrate(&self, source: &dyn Store, name: &str, on_entry: &dyn Fn()) -> Result<Migration, StoreError> {
        let imported = self.back_up(source, on_entry)?;
        copy_floating_pools(source, self.store)?;
        self.handover.finish(source, name)?;
        Ok(Migration { imported, was_held: self.store.is_held(None)? })
    }
}
