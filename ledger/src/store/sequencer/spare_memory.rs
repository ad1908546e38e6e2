//! The memory that one contract of a log may still take.

use contract_lang::{Change, Contract, Signers};

use crate::log::{Game, Log};

/// How many more bytes one contract may take.
#[derive(Clone, Copy)]
pub struct SpareMemory {
    pub bytes: usize,
    /// Deleting is the way out of a full log, so it has more room. That room is not endless, because a rule can
    /// remember the names that were deleted.
    bytes_for_deleting: usize,
}

impl SpareMemory {
    /// What is left for `contract`, if the whole log may take `limit` bytes.
    pub fn of<G: Game>(log: &Log<G>, contract: &str, limit: usize) -> Self {
        Self {
            bytes: log.spare_memory(contract, limit),
            bytes_for_deleting: log.spare_memory(contract, limit.saturating_add(limit / 8)),
        }
    }

    /// Whether it is enough to judge `change` at `time`, and to accept it.
    pub fn admits(self, contract: &Contract, change: &Change, signers: &Signers, time: u64) -> bool {
        let spare = if change.only_deletes() { self.bytes_for_deleting } else { self.bytes };
        contract.most_growth(change, signers, time) <= spare
    }
}
