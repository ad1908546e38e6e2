//! Warnings of entries that are dated later than they can have been made.
//!
//! An entry existed when the auditor read it, and when a witness cosigned a checkpoint that covers it. A later time is
//! therefore wrong, unless that other clock is. Nothing can tell which, so the log stays sound.

use std::collections::HashMap;
use std::fmt;

use ledger::{Checkpoint, Entry, LogId, Origin, PublicKey, Statement, WitnessKey};
use serde::Serialize;

use crate::logs::{Clock, span_text, time_text};

/// The entries of one log that one clock contradicts. All times are in Unix milliseconds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TimeWarning {
    /// The witness whose cosignature contradicts them, or `None` if the auditor's clock does.
    pub witness: Option<Origin>,
    /// How many there are.
    pub entries: u64,
    /// The index of the first.
    pub first_entry: u64,
    /// The time of the first.
    pub dated: u64,
    /// The time at which the first already existed, by that clock.
    pub seen: u64,
    /// The most by which any of them is ahead of that clock.
    pub most_ahead: u64,
}

impl fmt::Display for TimeWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ahead = span_text(self.dated.saturating_sub(self.seen));
        write!(f, "entry {} is dated {}, {ahead} after ", self.first_entry, time_text(self.dated))?;
        match &self.witness {
            Some(witness) => write!(f, "{witness} cosigned it")?,
            None => f.write_str("the time by this machine's clock")?,
        }
        write!(f, " ({})", time_text(self.seen))?;
        if self.entries > 1 {
            write!(f, "; {} entries are ahead, by up to {}", self.entries, span_text(self.most_ahead))?;
        }
        Ok(())
    }
}

/// A witness's word that the first `size` entries of a log existed at `time`.
struct Cosigned {
    log: LogId,
    size: u64,
    time: u64,
}

/// A witness, and those of its cosignatures that cover entries still to come.
struct Witnessed {
    key: WitnessKey,
    cosigned: Vec<Cosigned>,
}

/// Compares the times of audited entries with other clocks. Give it each entry from an [`Observer`](super::Observer).
///
/// However many entries are wrong, it keeps one warning for each log and clock.
pub struct TimeCheck {
    own_clock: Clock,
    witnesses: Vec<Witnessed>,
    warnings: HashMap<LogId, Vec<TimeWarning>>,
}

impl TimeCheck {
    /// An entry may be so many milliseconds ahead of another clock without a warning.
    pub const TOLERANCE: u64 = 60_000;

    /// A check against the auditor's `own_clock` alone.
    pub fn new(own_clock: Clock) -> Self {
        Self { own_clock, witnesses: Vec::new(), warnings: HashMap::new() }
    }

    /// Takes note of the valid cosignatures by `witnesses` in `note`, if that is a [`Statement`] by the referee with `key`.
    /// Call it before the entries that the checkpoint covers are checked.
    pub fn add_checkpoint(&mut self, note: &str, key: &PublicKey, witnesses: &[WitnessKey]) {
        let Ok(statement) = Statement::open(note, key) else { return };
        let Checkpoint { log, size, .. } = statement.checkpoint;
        for witness in witnesses {
            let Some(seconds) = statement.cosigned_at(witness) else { continue };
            let time = seconds.saturating_mul(1000);
            if !self.witnesses.iter().any(|known| known.key == *witness) {
                self.witnesses.push(Witnessed { key: witness.clone(), cosigned: Vec::new() });
            }
            for known in self.witnesses.iter_mut().filter(|known| known.key == *witness) {
                known.add(Cosigned { log, size, time });
            }
        }
    }

    /// Checks the next entry of `log`. It gives the warnings that the entry has been counted in.
    pub fn check(&mut self, log: LogId, entry: &Entry) -> Vec<TimeWarning> {
        let mut counted_in = Vec::new();
        let by_witnesses = self.witnesses.iter_mut().filter_map(|witness| {
            let seen = witness.first_saw(log, entry.index)?;
            Some((Some(&witness.key.name), seen))
        });
        for (witness, seen) in [(None, (self.own_clock)())].into_iter().chain(by_witnesses) {
            if entry.time.saturating_sub(seen) > Self::TOLERANCE {
                counted_in.push(count(self.warnings.entry(log).or_default(), witness, seen, entry));
            }
        }
        counted_in
    }

    /// The warnings about `log` so far.
    pub fn warnings(&self, log: LogId) -> &[TimeWarning] {
        self.warnings.get(&log).map_or(&[], Vec::as_slice)
    }
}

impl Witnessed {
    /// Keeps `new`, unless an earlier cosignature covers as much. An idle log that is followed thus takes no memory.
    fn add(&mut self, new: Cosigned) {
        if !self.cosigned.iter().any(|old| old.log == new.log && old.size >= new.size && old.time <= new.time) {
            self.cosigned.retain(|old| old.log != new.log || old.size > new.size || old.time < new.time);
            self.cosigned.push(new);
        }
    }

    /// The time of the earliest cosignature that covers entry `index` of `log`. Those that end before it are dropped.
    fn first_saw(&mut self, log: LogId, index: u64) -> Option<u64> {
        self.cosigned.retain(|cosigned| cosigned.log != log || cosigned.size > index);
        self.cosigned.iter().filter(|cosigned| cosigned.log == log).map(|cosigned| cosigned.time).min()
    }
}

/// Counts `entry` in the one of `warnings` that is for the clock of `witness`, and gives a copy of that.
fn count(warnings: &mut Vec<TimeWarning>, witness: Option<&Origin>, seen: u64, entry: &Entry) -> TimeWarning {
    let ahead = entry.time.saturating_sub(seen);
    if let Some(warning) = warnings.iter_mut().find(|warning| warning.witness.as_ref() == witness) {
        warning.entries += 1;
        warning.most_ahead = warning.most_ahead.max(ahead);
        return warning.clone();
    }
    let warning = TimeWarning {
        witness: witness.cloned(),
        entries: 1,
        first_entry: entry.index,
        dated: entry.time,
        seen,
        most_ahead: ahead,
    };
    warnings.push(warning.clone());
    warning
}
