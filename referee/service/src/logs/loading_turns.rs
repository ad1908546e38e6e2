//! Turns for loading long logs, which takes several times the memory that they have once they are loaded.

use ledger::LogId;
use parking_lot::{Mutex, MutexGuard};

/// How many are loaded at once.
const LANES: usize = 4;

/// The lanes. No log's lock may be waited for by whoever holds one.
#[derive(Default)]
pub struct LoadingTurns([Mutex<()>; LANES]);

impl LoadingTurns {
    /// Waits for a turn.
    pub fn turn(&self, log: LogId) -> MutexGuard<'_, ()> {
        self.0[usize::from(log.0[0]) % LANES].lock()
    }
}
