//! Public paths that do not follow the folders, and are kept because they have been released.

/// The RFC 6962 Merkle tree over a log's entries.
pub mod tree {
    pub use crate::store::stored_tree::StoredTree;
    pub use crate::tlog::{Frontier, Hash, leaf_hash};
}
