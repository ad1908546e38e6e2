//! Where entries are kept. A store compares, appends and reads; it judges nothing.
//!
//! [`Store`] is the trait that every store has. A [`crate::Sequencer`] stands above it, and stores what a log accepts.

#[cfg(any(feature = "sled", feature = "postgres"))]
mod checksum;
#[cfg(feature = "sled")]
pub mod embedded;
mod error;
#[cfg(any(feature = "sled", feature = "postgres"))]
mod group;
mod import;
mod interface;
mod memory;
#[cfg(feature = "postgres")]
pub mod postgres;
mod seal;
pub(crate) mod sequencer;
pub(crate) mod stored_tree;
mod tiles;

#[cfg(feature = "sled")]
pub use embedded::{DataFolder, SledStore};
pub use error::StoreError;
pub use import::{Import, Imported};
use interface::continues;
pub use interface::{Append, Author, Listener, News, Store};
pub use memory::MemoryStore;
pub use seal::SealKey;
use stored_tree::StoredTree;

pub use crate::tlog::Record;
