//! The totals of tallies in the sample model, as binary numbers.

use std::ops::Range;

use super::world::World;
use crate::analysis::model::checks::{Check, Origin};
use crate::analysis::model::monitors::Monitors;
use crate::analysis::solver::{Budget, Exhausted, binary};

/// The bits by which a total is wider than the largest single number: a sign, and room for 128 such amounts.
const SPARE_DIGITS: usize = 8;

pub struct Totals {
    /// How many digits each total has.
    pub width: usize,
    /// The state bits of each counter.
    pub bits: Vec<Range<usize>>,
}

impl Totals {
    /// Adds their bits to `start`.
    pub fn new(monitors: &Monitors, world: &World, start: &mut Vec<bool>, budget: &Budget) -> Result<Self, Exhausted> {
        let bounds = monitors.checks.iter().flatten().flatten().filter_map(|(check, _)| match check {
            Check::Has(Origin::Counter(_), fact) => fact.bound(),
            _ => None,
        });
        let values = world.cells.iter().flat_map(|cell| &cell.values).filter_map(|value| value.as_i64());
        let pasts = monitors.counters.iter().map(|counter| counter.past.total);
        let largest = bounds.chain(values).map(i128::from).chain(pasts).map(i128::unsigned_abs).max().unwrap_or(0);
        let width = (u128::BITS - largest.leading_zeros()) as usize + SPARE_DIGITS;
        budget.spend(width * monitors.counters.len())?;
        let mut bits = Vec::new();
        for counter in &monitors.counters {
            bits.push(start.len()..start.len() + width);
            start.extend(binary(counter.past.total, width));
        }
        Ok(Self { width, bits })
    }
}
