//! Deciding whether a clock is trusted.
//!
//! Each reading is compared with the steady clock, which costs next to nothing. About once a second there is also a
//! *review*, which compares the clock with the store's record and keeps that record up to date. Reviews are how a
//! referee learns when it last ran, what the other processes' clocks say, and that its operator has confirmed the time.

use std::sync::Arc;

use ledger::store::{ClockRecord, Store, StoreError};
use parking_lot::Mutex;

use super::doubt::{Doubt, Reference};
use super::last_entry::last_entry_time;
use super::limits::{AGREEMENT, ClockLimits};
use super::sources::{Clock, time_text};

/// If there has been no review for so many milliseconds, as in a program with no server, a reading brings one about.
const REVIEW_OVERDUE: u64 = 5000;
/// A trusted time is saved this often, in milliseconds.
const SAVE_INTERVAL: u64 = 30_000;
/// The anchor is moved up this often, in milliseconds. So drift is forgiven, but small steps within the hour add up.
const ANCHOR_INTERVAL: u64 = 3_600_000;

/// What the two clocks said at one moment.
#[derive(Clone, Copy)]
struct Reading {
    wall: u64,
    steady: u64,
}

/// What every reading needs. Its lock is never held while the store is used.
#[derive(Default)]
struct Trust {
    /// A trusted reading, with which later ones are compared. There is none until a review has passed the clock.
    anchor: Option<Reading>,
    /// The steady time of the last trusted reading.
    trusted_at: u64,
    /// The steady time at which the last review began.
    reviewed_at: u64,
    /// What the last review had against the clock.
    review_doubt: Option<Doubt>,
    /// Whether the process's log says that the clock is doubted.
    is_reported: bool,
}

/// What only reviews need. Its lock makes them take turns.
#[derive(Default)]
struct Reviews {
    /// The trusted time in the store that this process last saved or agreed with.
    known: Option<u64>,
    /// The steady time at which the trusted time was last saved. `None` makes a save due.
    saved_at: Option<u64>,
    /// Whether the store has been told of the jump that is doubted.
    is_jump_saved: bool,
    /// Whether the last save failed.
    is_failing: bool,
    /// The time of the latest entry, once one has been found.
    last_entry: Option<u64>,
}

/// The watch on one clock.
pub struct Watch {
    wall: Clock,
    steady: Clock,
    store: Arc<dyn Store>,
    limits: ClockLimits,
    /// This is locked before `trust`.
    reviews: Mutex<Reviews>,
    trust: Mutex<Trust>,
}

impl Watch {
    pub fn new(wall: Clock, steady: Clock, store: Arc<dyn Store>, limits: ClockLimits) -> Self {
        Self { wall, steady, store, limits, reviews: Mutex::default(), trust: Mutex::default() }
    }

    /// The time, if the clock is trusted.
    pub fn now(&self) -> Result<u64, StoreError> {
        let reviewed_at = self.trust.lock().reviewed_at;
        if (self.steady)().saturating_sub(reviewed_at) > REVIEW_OVERDUE
            && let Some(mut reviews) = self.reviews.try_lock()
        {
            // If the store cannot be read, the last review stands.
            let _ = self.review_with(&mut reviews);
        }
        loop {
            match self.judge() {
                Some(verdict) => return verdict.map(|reading| reading.wall).map_err(Doubt::to_error),
                None => self.review()?,
            }
        }
    }

    /// Compares the clock with the store's record, and brings that up to date. It fails only if the store does.
    pub fn review(&self) -> Result<(), StoreError> {
        self.review_with(&mut self.reviews.lock())
    }

    fn read(&self) -> Reading {
        Reading { wall: (self.wall)(), steady: (self.steady)() }
    }

    /// Reads the clock and judges the reading. `None` means that only a review can tell.
    fn judge(&self) -> Option<Result<Reading, Doubt>> {
        let mut trust = self.trust.lock();
        let reading = self.read();
        // The steady clock learns the length of a sleep from the hardware's clock, which may be the one that is wrong.
        // So after a long sleep the referee is as one that has just started.
        if trust.is_asleep_too_long(reading, self.limits) {
            trust.anchor = None;
        }
        let doubt = match trust.review_doubt {
            Some(doubt) => Some(doubt),
            None => {
                let anchor = trust.anchor?;
                let expected = anchor.wall.saturating_add(reading.steady.saturating_sub(anchor.steady));
                Doubt::if_outside(reading.wall, Reference::SteadyClock, expected, self.limits.step, self.limits.step)
            }
        };
        trust.report(doubt, reading);
        if let Some(doubt) = doubt {
            return Some(Err(doubt));
        }
        trust.trusted_at = reading.steady;
        if trust.anchor.is_some_and(|anchor| reading.steady.saturating_sub(anchor.steady) > ANCHOR_INTERVAL) {
            trust.anchor = Some(reading);
        }
        Some(Ok(reading))
    }

    fn review_with(&self, reviews: &mut Reviews) -> Result<(), StoreError> {
        self.trust.lock().reviewed_at = (self.steady)();
        let is_starting = self.trust.lock().anchor.is_none();
        let mut record = self.store.clock_record()?;
        if is_starting && record.trusted.is_none() && reviews.last_entry.is_none() {
            reviews.last_entry = last_entry_time(&*self.store)?;
            // That may have taken long, and the record holds the database's present time.
            record = self.store.clock_record()?;
        }
        if is_starting {
            self.compare_at_start(reviews, &record);
        } else {
            self.compare_while_running(reviews, &record);
        }
        self.save(reviews);
        Ok(())
    }

    fn compare_at_start(&self, reviews: &mut Reviews, record: &ClockRecord) {
        let mut trust = self.trust.lock();
        let reading = self.read();
        let by_history = match record.trusted {
            Some(_) => Doubt::by_last_run(reading.wall, record, self.limits),
            None => reviews.last_entry.and_then(|time| Doubt::by_last_entry(reading.wall, time, self.limits)),
        };
        trust.review_doubt = Doubt::by_database(reading.wall, record).or(by_history);
        if trust.review_doubt.is_none() {
            trust.anchor_at(reading);
            reviews.known = record.trusted;
        }
    }

    /// Only a time that somebody else has saved is news. So a step of the database's own clock stops nobody.
    fn compare_while_running(&self, reviews: &mut Reviews, record: &ClockRecord) {
        let mut trust = self.trust.lock();
        let reading = self.read();
        let Some(saved) = record.trusted.filter(|_| record.trusted != reviews.known) else {
            trust.review_doubt = None;
            return;
        };
        trust.review_doubt = Doubt::by_database(reading.wall, record);
        if trust.review_doubt.is_some() {
            return;
        }
        reviews.known = Some(saved);
        // The operator, or another process, has just vouched for the time that this clock shows.
        if trust.is_reported && saved.abs_diff(reading.wall) <= AGREEMENT {
            trust.anchor_at(reading);
        }
    }

    /// Tells the store of a trusted time or of a jump, if either is due. A failure only makes the next start warier.
    fn save(&self, reviews: &mut Reviews) {
        let outcome = match self.judge() {
            Some(Ok(reading)) => self.save_trusted(reviews, reading),
            Some(Err(doubt)) => self.save_jump(reviews, doubt),
            None => return,
        };
        if let Err(error) = &outcome
            && !reviews.is_failing
        {
            tracing::warn!(%error, "the time was not saved, so a later start may doubt the clock");
        }
        reviews.is_failing = outcome.is_err();
    }

    fn save_trusted(&self, reviews: &mut Reviews, reading: Reading) -> Result<(), StoreError> {
        reviews.is_jump_saved = false;
        if reviews.saved_at.is_some_and(|saved_at| reading.steady.saturating_sub(saved_at) < SAVE_INTERVAL) {
            return Ok(());
        }
        self.store.save_trusted_time(reading.wall)?;
        reviews.saved_at = Some(reading.steady);
        reviews.known = Some(reading.wall);
        Ok(())
    }

    fn save_jump(&self, reviews: &mut Reviews, doubt: Doubt) -> Result<(), StoreError> {
        reviews.saved_at = None;
        if doubt.reference == Reference::SteadyClock && !reviews.is_jump_saved {
            self.store.save_refused_time(doubt.reading)?;
            reviews.is_jump_saved = true;
        }
        Ok(())
    }
}

impl Trust {
    fn anchor_at(&mut self, reading: Reading) {
        self.anchor = Some(reading);
        self.trusted_at = reading.steady;
    }

    /// A referee that has been awake and in doubt for long keeps its anchor, and with it the reason for the doubt.
    fn is_asleep_too_long(&self, reading: Reading, limits: ClockLimits) -> bool {
        !self.is_reported && reading.steady.saturating_sub(self.trusted_at) > limits.stop
    }

    /// Writes to the process's log when a doubt begins, and when it ends.
    fn report(&mut self, doubt: Option<Doubt>, reading: Reading) {
        match doubt {
            Some(doubt) if !self.is_reported => tracing::error!("{}", doubt.to_error()),
            None if self.is_reported => tracing::info!(time = %time_text(reading.wall), "the clock is trusted again"),
            _ => {}
        }
        self.is_reported = doubt.is_some();
    }
}
