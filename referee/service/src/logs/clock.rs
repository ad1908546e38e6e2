//! The time that a referee writes into its entries.

use std::sync::Arc;
use std::time::SystemTime;

/// Gives the time in Unix milliseconds.
pub type Clock = Arc<dyn Fn() -> u64 + Send + Sync>;

/// The time by this machine's clock, in Unix milliseconds.
pub fn system_time() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as u64)
}
