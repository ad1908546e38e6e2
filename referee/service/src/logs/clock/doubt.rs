//! The reasons to doubt a clock, and their words.

use ledger::store::{ClockRecord, StoreError};

use super::limits::{AGREEMENT, ClockLimits, QUIET};
use super::sources::{span_text, time_text};

/// Every message about a doubt begins so.
const OPENING: &str = "the referee's clock is in doubt";

/// Whether `error` says that the clock is doubted. Programs match on every variant of the referee's errors, so a doubt
/// cannot have one of its own, and is known by its first words.
pub fn is_clock_doubt(error: &StoreError) -> bool {
    matches!(error, StoreError::Unavailable(message) if message.starts_with(OPENING))
}

/// What a clock was compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// An earlier reading, plus what the steady clock has counted since.
    SteadyClock,
    /// The time that all the processes on a database share.
    Database,
    /// The last time at which the referee is known to have run.
    LastRun,
    /// The same, where the clock was then seen to jump.
    BeforeJump,
    /// The time of the latest entry.
    LastEntry,
}

/// A reading of the clock that is too far from a reference.
#[derive(Clone, Copy, Debug)]
pub struct Doubt {
    pub reading: u64,
    pub reference: Reference,
    pub reference_time: u64,
}

impl Doubt {
    /// The doubt, if `reading` is more than `behind` before `reference_time` or more than `ahead` after it.
    pub fn if_outside(
        reading: u64,
        reference: Reference,
        reference_time: u64,
        behind: u64,
        ahead: u64,
    ) -> Option<Self> {
        let allowed = reference_time.saturating_sub(behind)..=reference_time.saturating_add(ahead);
        (!allowed.contains(&reading)).then_some(Self { reading, reference, reference_time })
    }

    /// The doubt, if the store has a clock of its own and `reading` does not agree with it.
    pub fn by_database(reading: u64, record: &ClockRecord) -> Option<Self> {
        Self::if_outside(reading, Reference::Database, record.present?, AGREEMENT, AGREEMENT)
    }

    /// The doubt, if any, of a referee that starts on a store in which a trusted time was saved.
    pub fn by_last_run(reading: u64, record: &ClockRecord, limits: ClockLimits) -> Option<Self> {
        let trusted = record.trusted?;
        // A restart must not pass off as a stop what was seen to be a jump.
        if record.refused.is_some_and(|refused| trusted < refused && refused <= reading) {
            return Some(Self { reading, reference: Reference::BeforeJump, reference_time: trusted });
        }
        Self::if_outside(reading, Reference::LastRun, trusted, limits.step, limits.stop)
    }

    /// The doubt, if any, of a referee that starts on a store which has only its entries' times.
    pub fn by_last_entry(reading: u64, last_entry: u64, limits: ClockLimits) -> Option<Self> {
        Self::if_outside(reading, Reference::LastEntry, last_entry, limits.step, QUIET)
    }

    /// The cause and the fix. Strangers are shown it, so it names no file.
    pub fn to_error(self) -> StoreError {
        let reading = time_text(self.reading);
        let distance = span_text(self.reading.abs_diff(self.reference_time));
        let side = if self.reading > self.reference_time { "after" } else { "before" };
        let reference = match self.reference {
            Reference::SteadyClock => "what it would say had it not jumped",
            Reference::Database => "the time that its database keeps",
            Reference::LastRun => "the referee last ran",
            Reference::BeforeJump => "the last time that was trusted before it jumped",
            Reference::LastEntry => "the latest entry",
        };
        let reference_time = time_text(self.reference_time);
        StoreError::Unavailable(format!(
            "{OPENING}: it says {reading}, which is {distance} {side} {reference} ({reference_time}). No entry is \
             written until its operator puts the clock right, or confirms it with `referee clock STORE --confirm \
             {reading}`"
        ))
    }
}
