//! A tree whose hashes are in a file, so that proofs about any number of entries take little memory.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use tlog_tiles::{HashReader, stored_hash_count};

use super::{Frontier, Hash};

const HASH_BYTES: u64 = 32;

/// The hashes of a tree. The file has, for each leaf in turn, what [`Frontier::completed_by`] gave for it.
pub struct HashFile {
    file: File,
    tree: Frontier,
}

impl HashFile {
    /// An empty tree in a temporary file.
    pub fn temporary() -> io::Result<Self> {
        Self::resume(tempfile::tempfile()?, Frontier::default())
    }

    /// Goes on with a `file` that has the hashes of `tree`. Whatever follows them is written over.
    pub fn resume(file: File, tree: Frontier) -> io::Result<Self> {
        let hashes = Self { file, tree };
        if hashes.root(hashes.tree.size())? != hashes.tree.root() {
            return Err(io::Error::other("the saved hashes are not those of the saved tree"));
        }
        Ok(hashes)
    }

    /// The whole tree.
    pub fn tree(&self) -> &Frontier {
        &self.tree
    }

    /// Appends `entry` as the next leaf.
    pub fn push(&mut self, entry: &[u8]) -> io::Result<()> {
        let completed = self.tree.completed_by(entry);
        let bytes: Vec<u8> = completed.iter().flat_map(|hash| hash.0).collect();
        self.file.write_all_at(&bytes, stored_hash_count(self.tree.size()) * HASH_BYTES)?;
        self.tree.push(&completed);
        Ok(())
    }

    /// Goes back to `earlier`, which this tree once was.
    pub fn rewind(&mut self, earlier: Frontier) {
        self.tree = earlier;
    }

    /// Makes the hashes durable.
    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    /// The root of the first `size` leaves.
    pub fn root(&self, size: u64) -> io::Result<Hash> {
        tlog_tiles::tree_hash(size, self).map_err(unreadable)
    }

    /// The proof that leaf `index` is in the tree of `size` leaves.
    pub fn inclusion(&self, size: u64, index: u64) -> io::Result<Vec<Hash>> {
        tlog_tiles::prove_record(size, index, self).map_err(unreadable)
    }

    /// The proof that the tree of `size` leaves extends that of `old` leaves.
    pub fn consistency(&self, size: u64, old: u64) -> io::Result<Vec<Hash>> {
        if old == 0 { Ok(Vec::new()) } else { tlog_tiles::prove_tree(size, old, self).map_err(unreadable) }
    }
}

fn unreadable(error: tlog_tiles::Error) -> io::Error {
    io::Error::other(format!("a tree's hashes cannot be read from their file: {error}"))
}

impl HashReader for HashFile {
    fn read_hashes(&self, indexes: &[u64]) -> Result<Vec<Hash>, tlog_tiles::Error> {
        let read = |index: &u64| {
            let mut hash = Hash([0; 32]);
            let is_in_tree = *index < stored_hash_count(self.tree.size());
            (is_in_tree && self.file.read_exact_at(&mut hash.0, index * HASH_BYTES).is_ok()).then_some(hash)
        };
        indexes.iter().map(read).collect::<Option<_>>().ok_or(tlog_tiles::Error::IndexesNotInTree)
    }
}
