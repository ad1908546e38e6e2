//! The time that a referee writes into its entries.
//!
//! An entry's time decides verdicts and can never be corrected, so a clock that has jumped is *doubted*: it gives no
//! time until it is put right or its operator confirms it. Every entry gets its time from [`RefereeClock::now`].

mod doubt;
mod last_entry;
mod limits;
mod sources;
mod watch;

use std::sync::Arc;

pub use doubt::is_clock_doubt;
use ledger::store::{Store, StoreError};
pub use limits::ClockLimits;
pub use sources::{Clock, span_text, system_time, time_text};
use watch::Watch;

/// A referee's clock, and the watch that is kept on it.
pub struct RefereeClock {
    wall: Clock,
    /// This is `None` for a clock that a program has given, and answers for itself.
    watch: Option<Watch>,
}

impl RefereeClock {
    /// This machine's clock, which is doubted if it goes beyond `limits`.
    pub fn system(store: Arc<dyn Store>, limits: ClockLimits) -> Self {
        Self::watched(Arc::new(system_time), Arc::new(sources::steady_time), store, limits)
    }

    /// The clock `wall`, which is compared with `steady` and with what `store` remembers.
    pub fn watched(wall: Clock, steady: Clock, store: Arc<dyn Store>, limits: ClockLimits) -> Self {
        Self { watch: Some(Watch::new(wall.clone(), steady, store, limits)), wall }
    }

    /// A clock that is believed whatever it says.
    pub fn unwatched(wall: Clock) -> Self {
        Self { wall, watch: None }
    }

    /// The time for an entry. It fails while the clock is doubted, and until the store has first been read.
    pub fn now(&self) -> Result<u64, StoreError> {
        match &self.watch {
            Some(watch) => watch.now(),
            None => Ok((self.wall)()),
        }
    }

    /// The clock itself, doubted or not. No entry may get its time from this.
    pub fn unchecked(&self) -> &Clock {
        &self.wall
    }

    /// Compares the clock with the store's record at once, brings that up to date, and then does as [`Self::now`].
    pub fn review(&self) -> Result<u64, StoreError> {
        if let Some(watch) = &self.watch {
            watch.review()?;
        }
        self.now()
    }
}
