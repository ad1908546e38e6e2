//! The transparency log: a Merkle tree over the entries, and the signed statements and proofs about that tree.
//!
//! The formats are those of C2SP, the Community Cryptography Specification Project, so other tools can check them.

mod checkpoint;
mod cosignature;
mod fork;
mod notary;
mod note;
mod receipt;
mod record;
mod tile;
mod tree;
mod witness;

pub use checkpoint::{Checkpoint, CheckpointError};
pub use cosignature::WitnessKey;
pub use fork::Prefix;
pub use notary::Notary;
pub use receipt::Receipt;
pub use record::Record;
pub use tile::Tile;
pub use tree::{Frontier, Hash, leaf_hash};
pub use witness::{AddCheckpoint, Declined, Witness};
