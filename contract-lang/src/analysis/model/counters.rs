//! The tallies of a slice, once for each name and for each different past.
//!
//! Two rules may have the same tally and have been added at different commits, so the text of a tally does not settle
//! its value. The text together with what the tally holds now does, for this commit and for every later one.

use crate::Pattern;
use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted};
use crate::contract::Running;
use crate::syntax::Tally;

/// With up to this many counters, any two may be nested. With more, only two of which one label includes the other.
const FEW_COUNTERS: usize = 6;
/// The most counters in which one is taken to be nested.
const MOST_AROUND: usize = 4;

/// A tally for one name, with what it holds when the analysis begins.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Counter {
    /// The place of each atom of its label among the monitors' atoms, with the truth that it must have. It is sorted.
    pub label: Vec<(usize, bool)>,
    /// The path whose posted numbers it adds up. With none, it counts commits.
    pub summed: Option<Pattern>,
    /// The length of its window in milliseconds, if it has one.
    pub window: Option<u64>,
    pub past: Past,
}

impl Counter {
    /// Whether a commit meets its label, given the truth of each atom.
    pub fn is_met(&self, circuit: &mut Circuit, truths: &[Bit]) -> Bit {
        circuit.all(self.label.iter().map(|(atom, wanted)| truths[*atom].is(*wanted)))
    }
}

/// Pairs of places in `counters`, such that the first may well count only part of what the second does. They count the
/// same amounts, and the first has no longer a window. A claim often counts only part of what a rule limits.
pub fn nested_pairs(counters: &[Counter], budget: &Budget) -> Result<Vec<(usize, usize)>, Exhausted> {
    let length = |counter: &Counter| counter.window.unwrap_or(u64::MAX);
    let includes = |one: &Counter, other: &Counter| other.label.iter().all(|literal| one.label.contains(literal));
    let mut pairs = Vec::new();
    for (inner, one) in counters.iter().enumerate() {
        budget.spend(counters.len() * (1 + one.label.len()))?;
        let is_around = |(outer, other): &(usize, &Counter)| {
            let are_alike = counters.len() <= FEW_COUNTERS || includes(one, other) || includes(other, one);
            *outer != inner && are_alike && other.summed == one.summed && length(one) <= length(other)
        };
        pairs.extend(counters.iter().enumerate().filter(is_around).take(MOST_AROUND).map(|(outer, _)| (inner, outer)));
    }
    Ok(pairs)
}

/// What the accepted commits have added to a tally, as far as that still counts.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Past {
    pub total: i128,
    /// For a tally with a window, the time and the size of each amount in it, oldest first.
    pub amounts: Vec<(u64, i64)>,
}

impl Past {
    /// What `tally`, which must be one of the rule's, holds for `name` at `time`.
    pub fn of(running: &Running, tally: &Tally, name: &str, time: u64, budget: &Budget) -> Result<Self, Exhausted> {
        let totals = running.monitor.totals(running.rule.program(), &[]);
        let Some(window) = tally.window else {
            return Ok(Self { total: totals.total(tally, name), amounts: Vec::new() });
        };
        budget.spend(16 + 4 * totals.amounts(tally, name).count())?;
        let is_in_window = |(arrived, _): &(u64, i64)| time.saturating_sub(*arrived) < window.milliseconds();
        let amounts: Vec<(u64, i64)> = totals.amounts(tally, name).filter(is_in_window).collect();
        Ok(Self { total: amounts.iter().map(|(_, amount)| i128::from(*amount)).sum(), amounts })
    }
}
