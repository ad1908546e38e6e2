//! The RFC 6962 Merkle tree over a log's entries.

use serde::{Deserialize, Serialize};
use tlog_tiles::node_hash;
pub use tlog_tiles::{Hash, record_hash as leaf_hash};

/// The right edge of a tree: enough to append a leaf and to work out the root, in logarithmic space.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frontier {
    size: u64,
    /// A peak is the root of a complete subtree. There is one for each bit that is set in `size`, largest first.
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
        let mut hash = leaf_hash(entry);
        let mut completed = Vec::with_capacity(1 + self.peaks_to_merge());
        completed.push(hash);
        for left in self.edge().take(self.peaks_to_merge()) {
            hash = node_hash(left, hash);
            completed.push(hash);
        }
        completed
    }

    /// Appends the leaf for which [`Self::completed_by`] gave `completed`.
    pub fn push(&mut self, completed: &[Hash]) {
        self.peaks.truncate(self.peaks.len() - self.peaks_to_merge());
        if let Some(new_peak) = completed.last() {
            self.peaks.push(new_peak.0);
        }
        self.size += 1;
    }

    /// How many peaks the next leaf merges with. They go as the carries do when 1 is added to `size` in binary.
    fn peaks_to_merge(&self) -> usize {
        self.size.trailing_ones() as usize
    }
}
