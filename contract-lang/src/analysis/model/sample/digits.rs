//! The numbers that the sample model compares, as binary digits.

use super::layout::{Number, SampleModel};
use crate::analysis::model::checks::Origin;
use crate::analysis::model::machine::Commit;
use crate::analysis::solver::{Bit, Circuit, FALSE, TRUE};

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
