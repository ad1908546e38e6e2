//! The transparency log: a Merkle tree over the entries, and the signed statements and proofs about that tree.
//!
//! The formats are those of C2SP, the Community Cryptography Specification Project, so other tools can check them.

mod checkpoint;
mod cosignature;
mod fork;
mod hash_file;
mod notary;
mod note;
mod policy;
mod proved_entry;
mod receipt;
mod record;
mod register;
mod statement;
mod tile;
mod tree;
mod witness;

pub use checkpoint::{Checkpoint, CheckpointError};
pub use cosignature::WitnessKey;
pub use fork::Prefix;
pub use hash_file::HashFile;
pub use notary::Notary;
pub use policy::{Cosigned, Policy, PolicyError};
pub use proved_entry::ProvedEntry;
pub use receipt::Receipt;
pub use record::Record;
pub use register::{RegisterEntry, Registration};
pub use statement::Statement;
pub use tile::Tile;
pub use tree::{Frontier, Hash, leaf_hash};
pub use witness::{AddCheckpoint, Declined, Witness};
