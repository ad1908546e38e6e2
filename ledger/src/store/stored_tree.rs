//! Roots and proofs, worked out from the hashes that a store keeps with each record.

use std::cell::RefCell;

use tlog_tiles::{HashReader, node_hash};

use super::{Author, Store, StoreError};
use crate::format::LogId;
use crate::tlog::{Frontier, Hash, Record, leaf_hash};

/// The tree of one log, read from a store.
pub struct StoredTree<'a> {
    store: &'a dyn Store,
    log: LogId,
    /// Carries a store's error past the proof functions, whose own error type has no room for it.
    failure: RefCell<Option<StoreError>>,
}

impl<'a> StoredTree<'a> {
    /// The tree of `log`.
    pub fn new(store: &'a dyn Store, log: LogId) -> Self {
        Self { store, log, failure: RefCell::new(None) }
    }

    /// The root of the `n`th complete subtree of 2^`level` leaves.
    pub fn subtree(&self, level: u8, n: u64) -> Result<Hash, StoreError> {
        // A subtree's hash is kept with the leaf that completed it.
        let last_leaf = ((n + 1) << level) - 1;
        let hash = self.store.record(&self.log, last_leaf)?.hashes.get(usize::from(level)).copied();
        hash.ok_or_else(|| StoreError::damaged(&self.log, last_leaf, "it lacks a hash"))
    }

    /// The root of the first `size` leaves.
    pub fn root(&self, size: u64) -> Result<Hash, StoreError> {
        self.with_store_error(tlog_tiles::tree_hash(size, self))
    }

    /// The same, if the referee itself wrote each record whose hashes go into it. Only then may it be signed unchecked.
    pub fn own_root(&self, size: u64) -> Result<Option<Hash>, StoreError> {
        let mut root = None;
        let mut end = size;
        // Each peak of the tree is the last hash of the record that completed it. The smallest peak comes first.
        while end > 0 {
            let Some((record, Author::Referee)) = self.store.read_with_authors(&self.log, end - 1..end)?.pop() else {
                return Ok(None);
            };
            let Some(peak) = record.hashes.last().copied() else { return Ok(None) };
            root = Some(root.map_or(peak, |right| node_hash(peak, right)));
            end -= 1 << end.trailing_zeros();
        }
        Ok(root)
    }

    /// The proof that leaf `index` is in the tree of `size` leaves.
    pub fn inclusion(&self, size: u64, index: u64) -> Result<Vec<Hash>, StoreError> {
        self.with_store_error(tlog_tiles::prove_record(size, index, self))
    }

    /// The proof that the tree of `size` leaves extends that of `old` leaves.
    pub fn consistency(&self, size: u64, old: u64) -> Result<Vec<Hash>, StoreError> {
        if old == 0 { Ok(Vec::new()) } else { self.with_store_error(tlog_tiles::prove_tree(size, old, self)) }
    }

    /// The root of the tree that ends with `record`, and the proof that the record is in it.
    ///
    /// A receipt signs that root, so the store's word for it is not enough. It must be shown to be an earlier root of
    /// `checked`, the tree that the caller has built from the entries.
    pub fn prove_last(&self, record: &Record, checked: &Frontier) -> Result<(Hash, Vec<Hash>), StoreError> {
        let size = record.index + 1;
        let inclusion = self.inclusion(size, record.index)?;
        // The last leaf has all its siblings on its left.
        let root = inclusion.iter().fold(leaf_hash(&record.entry), |right, left| node_hash(*left, right));
        let consistency = self.consistency(checked.size(), size)?;
        tlog_tiles::check_tree(&consistency, checked.size(), checked.root(), size, root).map_err(|_| {
            StoreError::damaged(&self.log, record.index, "it and the stored hashes do not lead to the log's root")
        })?;
        Ok((root, inclusion))
    }

    /// Puts the store's own error back in the place of a proof function's, if the store is what failed.
    fn with_store_error<T>(&self, result: Result<T, tlog_tiles::Error>) -> Result<T, StoreError> {
        result.map_err(|error| self.failure.take().unwrap_or_else(|| StoreError::Unavailable(error.to_string())))
    }
}

impl HashReader for StoredTree<'_> {
    fn read_hashes(&self, indexes: &[u64]) -> Result<Vec<Hash>, tlog_tiles::Error> {
        let mut hashes = Vec::with_capacity(indexes.len());
        for index in indexes {
            let (level, n) = tlog_tiles::split_stored_hash_index(*index);
            match self.subtree(level, n) {
                Ok(hash) => hashes.push(hash),
                Err(error) => {
                    self.failure.replace(Some(error));
                    return Err(tlog_tiles::Error::IndexesNotInTree);
                }
            }
        }
        Ok(hashes)
    }
}
