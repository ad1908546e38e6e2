//! Where entries are kept. A store compares, appends and reads; it judges nothing.
//!
//! [`Store`] is the trait that every store has. A [`crate::Sequencer`] stands above it, and stores what a log accepts.

#[cfg(any(feature = "sled", feature = "postgres"))]
mod checksum;
mod clock_record;
#[cfg(feature = "sled")]
pub mod embedded;
mod error;
mod floating_pools;
mod group;
mod handover;
mod import;
mod interface;
mod memory;
#[cfg(feature = "postgres")]
pub mod postgres;
mod seal;
pub(crate) mod sequencer;
pub(crate) mod stored_tree;
mod tiles;

pub use clock_record::ClockRecord;
#[cfg(feature = "sled")]
pub use embedded::{DataFolder, SledStore};
pub use error::StoreError;
pub use floating_pools::FloatingPools;
use floating_pools::PoolsInMemory;
#[doc(hidden)]
pub use group::Group;
pub use handover::Handover;
pub use import::{Import, Imported, copy_floating_pools, each_log};
use interface::continues;
pub use interface::{Append, Author, Listener, News, Store};
pub use memory::MemoryStore;
pub use seal::SealKey;
use stored_tree::StoredTree;

pub use crate::tlog::Record;
