//! The stores that need no server.
#![allow(clippy::unwrap_used, clippy::panic)]

#[cfg(feature = "sled")]
mod embedded;
mod suite;

use ledger::store::MemoryStore;

#[test]
fn memory_is_a_store() {
    suite::behaves_as_a_store(&MemoryStore::default());
}
