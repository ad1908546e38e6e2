//! The ways in which a store can fail.

use crate::format::LogId;

/// What the message of [`StoreError::memory_limit`] starts with.
const MEMORY_LIMIT: &str = "the log has no memory to spare";

/// Why a store did not do what was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// The log does not have the size that the writer expected. Nothing was written.
    #[error("another writer appended to the log first")]
    Conflict,
    /// It cannot be done now. The text says why, and what to do.
    #[error("{0}")]
    Unavailable(String),
    /// There is no room to write. The text says where.
    #[error("{0}")]
    Full(String),
    /// What is stored is not what was written. The text says where, and the way back.
    #[error("{0}")]
    Damaged(String),
}

impl StoreError {
    /// The entry `index` of `log` is not what was written, for this reason.
    pub fn damaged(log: &LogId, index: u64, why: impl std::fmt::Display) -> Self {
        Self::Damaged(format!(
            "entry {index} of {} is damaged in the store: {why}; restore the store from a backup",
            log.in_words()
        ))
    }

    /// Whether it is a log's share of memory that is full, and not a disk. Programs match on every variant, so this
    /// cannot have one of its own, and is known by its first words.
    pub fn is_memory_limit(&self) -> bool {
        matches!(self, Self::Full(message) if message.starts_with(MEMORY_LIMIT))
    }

    pub(crate) fn memory_limit(bytes: usize) -> Self {
        Self::Full(format!(
            "{MEMORY_LIMIT}: this could take it past the {} MiB that the referee gives one log; delete values, or ask \
             the referee's operator to raise --max-log-memory",
            bytes >> 20
        ))
    }

    /// The store has only `size` entries of a log of which it had more.
    pub fn lost_entries(log: &LogId, size: u64) -> Self {
        Self::damaged(log, size, "the store has lost entries that it had acknowledged")
    }
}
