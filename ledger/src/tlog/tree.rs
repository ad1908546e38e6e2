//! The RFC 6962 Merkle tree over a log's entries.

use serde::{Deserialize, Serialize};
use tlog_tiles::node_hash;
pub use tlog_tiles::{Hash, record_hash as leaf_hash};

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
