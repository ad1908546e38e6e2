//! Time in the sample model. A wait lasts as long as some window, or until one of a few instants.
//!
//! The model takes a wait to empty each window that it outlasts, and to leave the others alone. It also takes the wait
//! for a window to pass no instant. Where either is wrong, the real checker says so, and the example is lost.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde_json::Value;

use super::world::World;
use crate::analysis::model::checks::{Fact, magnitude};
use crate::analysis::model::monitors::Monitors;
use crate::analysis::model::slice::Slice;
use crate::analysis::model::subjects::{Subject, Subjects};
use crate::analysis::solver::{Bit, Circuit, FALSE};
use crate::{Pattern, Type};

/// The most instants that an example may wait for.
const MOST_INSTANTS: usize = 24;

/// A wait has one bit for each instant but the first, and then one for each window.
pub struct Timeline {
    /// In Unix milliseconds, from the time at the start on.
    pub instants: Vec<Value>,
    /// One state bit for each instant, which says that it is the last to have come.
    pub bits: Range<usize>,
    /// The different lengths of the windows, shortest first.
    windows: Vec<u64>,
}

impl Timeline {
    /// Adds its bits to `start`.
    pub fn new(slice: &Slice, monitors: &Monitors, subjects: &Subjects, world: &World, start: &mut Vec<bool>) -> Self {
        let now = i64::try_from(slice.baseline.contract.time()).unwrap_or(i64::MAX);
        let mut instants: BTreeSet<i64> = subjects.facts_of(&Subject::Clock).filter_map(Fact::bound).collect();
        for cell in world.cells.iter().filter(|cell| matches!(cell.path.kind(), Type::Date | Type::Datetime)) {
            if subjects.has(&Subject::Clock) && subjects.has(&Subject::Path(Pattern::of(&cell.path))) {
                instants.extend(cell.values.iter().filter_map(magnitude));
            }
        }
        let to_come = instants.into_iter().filter(|instant| *instant > now).take(MOST_INSTANTS);
        let instants: Vec<Value> = [now].into_iter().chain(to_come).map(Value::from).collect();
        let bits = start.len()..start.len() + instants.len();
        start.extend((0..instants.len()).map(|place| place == 0));
        let windows: BTreeSet<u64> = monitors.counters.iter().filter_map(|counter| counter.window).collect();
        Self { instants, bits, windows: windows.into_iter().collect() }
    }

    /// How many bits a wait has.
    pub fn choices(&self) -> usize {
        self.instants.len() - 1 + self.windows.len()
    }

    fn instant(&self, place: usize) -> u64 {
        self.instants[place].as_u64().unwrap_or(0)
    }

    /// Moves the time in `state` on by `wait`. For the length of each window, it gives whether the wait outlasts it.
    pub fn pass(&self, circuit: &mut Circuit, state: &mut [Bit], wait: &[Bit]) -> BTreeMap<u64, Bit> {
        let (until_instants, for_windows) = wait.split_at(self.instants.len() - 1);
        let mut had_come = FALSE;
        let mut has_come = FALSE;
        // Each is the length of a stretch between two instants, and whether the wait covers it.
        let mut stretches = Vec::new();
        for (place, bit) in self.bits.clone().enumerate().rev() {
            let next_has_come = has_come;
            had_come = circuit.any([had_come, state[bit]]);
            let is_awaited = place.checked_sub(1).map_or(FALSE, |before| until_instants[before]);
            has_come = circuit.any([next_has_come, had_come, is_awaited]);
            state[bit] = circuit.all([has_come, !next_has_come]);
            if let Some(before) = place.checked_sub(1) {
                stretches.push((self.instant(place) - self.instant(before), circuit.all([has_come, !had_come])));
            }
        }
        stretches.extend(self.windows.iter().copied().zip(for_windows.iter().copied()));
        let outlasts = |window: &u64| {
            let long_enough = stretches.iter().filter(|(length, _)| length >= window);
            (*window, circuit.any(long_enough.map(|(_, is_covered)| *is_covered)))
        };
        self.windows.iter().map(outlasts).collect()
    }

    /// The real time after a wait with these bits, which began at `time`.
    pub fn time_after(&self, wait: &[bool], time: u64) -> u64 {
        let instants = (1..self.instants.len()).map(|place| self.instant(place));
        let ends = instants.chain(self.windows.iter().map(|window| time.saturating_add(*window)));
        ends.zip(wait).filter(|(_, is_chosen)| **is_chosen).fold(time, |latest, (end, _)| latest.max(end))
    }
}
