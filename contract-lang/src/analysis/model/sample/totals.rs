//! The totals of tallies in the sample model, as binary numbers.

use std::ops::Range;

use super::layout::{Number, SampleModel};
use super::world::World;
use crate::analysis::model::checks::{Check, Origin};
use crate::analysis::model::machine::Commit;
use crate::analysis::model::monitors::Monitors;
use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted, FALSE, TRUE, binary};

/// The bits by which a total is wider than the largest single number: a sign, and room for 128 such amounts.
const SPARE_DIGITS: usize = 8;

pub struct Totals {
    /// How many digits each total has.
    width: usize,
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

impl SampleModel {
    /// The digits of `number`. `truths` has the truth of the atoms that labels are made of.
    pub(super) fn digits(
        &self,
        circuit: &mut Circuit,
        number: &Number,
        state: &[Bit],
        commit: &Commit,
        truths: &[Bit],
    ) -> Vec<Bit> {
        match number {
            Number::Constant(constant) => circuit.chosen_number(&[(*constant, TRUE)], self.totals.width),
            Number::Chosen(choices) => {
                let choices: Vec<(i64, Bit)> =
                    choices.iter().map(|(number, signal)| (*number, signal.read(state, commit))).collect();
                circuit.chosen_number(&choices, self.totals.width)
            }
            Number::Counter(place) => self.total_with(circuit, *place, state, commit, truths),
        }
    }

    /// The total of the counter at `place`, with what `commit` adds.
    pub(super) fn total_with(
        &self,
        circuit: &mut Circuit,
        place: usize,
        state: &[Bit],
        commit: &Commit,
        truths: &[Bit],
    ) -> Vec<Bit> {
        let counter = &self.monitors.counters[place];
        let total = &state[self.totals.bits[place].clone()];
        let is_met = counter.is_met(circuit, truths);
        if is_met == FALSE {
            return total.to_vec();
        }
        let amount = counter.summed.clone().map_or(Number::Constant(1), |path| self.number(&Origin::Posted(path)));
        let amount = self.digits(circuit, &amount, state, commit, truths);
        let added: Vec<Bit> = amount.into_iter().map(|digit| circuit.all([is_met, digit])).collect();
        circuit.sum(total, &added)
    }
}
