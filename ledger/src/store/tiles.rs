//! Reading a tile out of a store.

use super::{Store, StoreError, StoredTree};
use crate::format::LogId;
use crate::tlog::Tile;

/// One level of tiles spans this many levels of the tree, since a full tile has 2^8 hashes.
const TREE_LEVELS_PER_TILE: u8 = 8;

impl Tile {
    /// The tile's bytes, or `None` if a log of `size` entries does not have it.
    pub fn read(&self, store: &dyn Store, log: LogId, size: u64) -> Result<Option<Vec<u8>>, StoreError> {
        let tree_level = u32::from(self.level.unwrap_or(0)) * u32::from(TREE_LEVELS_PER_TILE);
        let complete_subtrees = size.checked_shr(tree_level).unwrap_or(0);
        let Some(start) = self.index.checked_mul(Self::FULL_WIDTH) else { return Ok(None) };
        let Some(end) = start.checked_add(self.width) else { return Ok(None) };
        if end > complete_subtrees {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        match self.level {
            None => {
                for record in store.read(&log, start..end)? {
                    bytes.extend((record.entry.len() as u16).to_be_bytes());
                    bytes.extend(record.entry);
                }
            }
            Some(0) => {
                for record in store.read(&log, start..end)? {
                    bytes.extend(record.hashes[0].0);
                }
            }
            Some(level) => {
                let tree = StoredTree::new(store, log);
                for place in start..end {
                    bytes.extend(tree.subtree(level * TREE_LEVELS_PER_TILE, place)?.0);
                }
            }
        }
        Ok(Some(bytes))
    }
}
