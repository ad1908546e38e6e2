//! The RFC 6962 Merkle tree over a log's entries.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
pub use tlog_tiles::{Hash, record_hash as leaf_hash};
use tlog_tiles::{HashReader, node_hash};

use crate::LogId;
use crate::store::{Record, Store, StoreError};

/// The right edge of a tree: enough to append a leaf and to work out the root, in logarithmic space.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frontier {
    size: u64,
    /// The roots of the complete subtrees, largest first: one for each bit of `size`.
    peaks: Vec<[u8; 32]>,
}

impl Frontier {
    /// The number of leaves.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The root hash.
    pub fn root(&self) -> Hash {
        self.edge().reduce(|right, left| node_hash(left, right)).unwrap_or(tlog_tiles::EMPTY_HASH)
    }

    /// The peaks, smallest first. They are the inclusion proof of the next leaf, in the tree that ends with it.
    pub fn edge(&self) -> impl Iterator<Item = Hash> {
        self.peaks.iter().rev().copied().map(Hash)
    }

    /// The hash of the next leaf, then of each subtree that it completes. These are what a store keeps with it.
    pub fn completed_by(&self, entry: &[u8]) -> Vec<Hash> {
        let leaf = leaf_hash(entry);
        let parents = self.edge().take(self.size.trailing_ones() as usize).scan(leaf, |hash, left| {
            *hash = node_hash(left, *hash);
            Some(*hash)
        });
        std::iter::once(leaf).chain(parents).collect()
    }

    /// Appends the leaf for which [`Self::completed_by`] gave `completed`.
    pub fn push(&mut self, completed: &[Hash]) {
        self.peaks.truncate(self.peaks.len() - self.size.trailing_ones() as usize);
        self.peaks.extend(completed.last().map(|peak| peak.0));
        self.size += 1;
    }
}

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
        let last_leaf = ((n + 1) << level) - 1;
        let hash = self.store.record(&self.log, last_leaf)?.hashes.get(usize::from(level)).copied();
        hash.ok_or_else(|| StoreError::damaged(&self.log, last_leaf, "it lacks a hash"))
    }

    /// The root of the first `size` leaves.
    pub fn root(&self, size: u64) -> Result<Hash, StoreError> {
        self.finish(tlog_tiles::tree_hash(size, self))
    }

    /// The proof that leaf `index` is in the tree of `size` leaves.
    pub fn inclusion(&self, size: u64, index: u64) -> Result<Vec<Hash>, StoreError> {
        self.finish(tlog_tiles::prove_record(size, index, self))
    }

    /// The proof that the tree of `size` leaves extends that of `old` leaves.
    pub fn consistency(&self, size: u64, old: u64) -> Result<Vec<Hash>, StoreError> {
        if old == 0 { Ok(Vec::new()) } else { self.finish(tlog_tiles::prove_tree(size, old, self)) }
    }

    /// The root of the tree that ends with `record`, and the proof that the record is in it.
    ///
    /// A receipt signs that root, so the store's word for it is not enough. It must be shown to be an earlier root of
    /// `checked`, the tree that the caller has built from the entries.
    pub(crate) fn prove_last(&self, record: &Record, checked: &Frontier) -> Result<(Hash, Vec<Hash>), StoreError> {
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

    fn finish<T>(&self, result: Result<T, tlog_tiles::Error>) -> Result<T, StoreError> {
        result.map_err(|error| self.failure.take().unwrap_or_else(|| StoreError::Unavailable(error.to_string())))
    }
}

impl HashReader for StoredTree<'_> {
    fn read_hashes(&self, indexes: &[u64]) -> Result<Vec<Hash>, tlog_tiles::Error> {
        let places = indexes.iter().map(|index| tlog_tiles::split_stored_hash_index(*index));
        places.map(|(level, n)| self.subtree(level, n)).collect::<Result<_, _>>().map_err(|error| {
            self.failure.replace(Some(error));
            tlog_tiles::Error::IndexesNotInTree
        })
    }
}
