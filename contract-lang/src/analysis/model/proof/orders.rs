//! What the proof model knows of two numbers that a rule compares: which is the greater.

use super::places::{Place, Places};
use crate::Comparison;
use crate::analysis::solver::{Bit, Circuit};

/// Two different slots whose numbers are compared.
pub struct Order {
    pub left: usize,
    pub right: usize,
    /// The state bit that says that both numbers exist and that the left is at most the right. The bit after it says
    /// the same with the sides exchanged.
    pub first_bit: usize,
}

impl Order {
    /// The two bits for these numbers.
    pub fn bits_of(left: Option<i64>, right: Option<i64>) -> [bool; 2] {
        left.zip(right).map_or([false; 2], |(left, right)| [left <= right, left >= right])
    }

    pub fn truth(&self, circuit: &mut Circuit, comparison: Comparison, state: &[Bit]) -> Bit {
        let at_most = state[self.first_bit];
        let at_least = state[self.first_bit + 1];
        match comparison {
            Comparison::Eq => circuit.all([at_most, at_least]),
            Comparison::Gt => circuit.all([at_least, !at_most]),
            Comparison::Gte => at_least,
            Comparison::Lt => circuit.all([at_most, !at_least]),
            Comparison::Lte => at_most,
        }
    }

    /// The two bits after a commit. They stay if neither number is written, and are free otherwise.
    pub fn after(&self, circuit: &mut Circuit, places: &Places, state: &[Bit], actions: &[Bit]) -> [Bit; 2] {
        let sides = [&places.list[self.left], &places.list[self.right]];
        let written = circuit.any(sides.iter().flat_map(|side| [actions[side.posts], actions[side.deletes]]));
        [self.first_bit, self.first_bit + 1].map(|bit| {
            let stays_true = circuit.all([state[bit], !written]);
            let may_be_true = circuit.any([state[bit], written]);
            circuit.between(stays_true, may_be_true)
        })
    }

    /// Whether the two bits agree with what else `state` says of the numbers.
    pub fn is_possible(&self, circuit: &mut Circuit, places: &Places, state: &[Bit]) -> Bit {
        let left = &places.list[self.left];
        let right = &places.list[self.right];
        let at_most = state[self.first_bit];
        let at_least = state[self.first_bit + 1];
        let both_exist = circuit.all([state[left.occupied], state[right.occupied]]);
        let is_ordered = circuit.any([at_most, at_least]);
        let axioms = [
            circuit.implies(both_exist, is_ordered),
            circuit.implies(is_ordered, both_exist),
            agrees_with_bounds(circuit, left, right, at_most, at_least, state),
            agrees_with_bounds(circuit, right, left, at_least, at_most, state),
        ];
        circuit.all(axioms)
    }
}

/// Whether the order of `high` and `low` is right wherever a lower bound on `high` meets an upper bound on `low`.
fn agrees_with_bounds(
    circuit: &mut Circuit,
    high: &Place,
    low: &Place,
    at_most: Bit,
    at_least: Bit,
    state: &[Bit],
) -> Bit {
    let low_bounds: Vec<(i64, Bit)> = low.facts.bounds(&state[low.stored_facts.clone()]).collect();
    let mut breaches = Vec::new();
    for (bound, high_reaches) in high.facts.bounds(&state[high.stored_facts.clone()]) {
        let low_is_below = |limit: i64| {
            let place = low_bounds.binary_search_by_key(&limit, |(bound, _)| *bound).ok()?;
            Some([high_reaches, state[low.occupied], !low_bounds[place].1])
        };
        // If high >= bound > low, then high is the greater. If high >= bound >= low, then it is not the smaller.
        for (premises, wrong) in [(low_is_below(bound), at_most), (low_is_below(bound + 1), !at_least)] {
            breaches.extend(premises.map(|premises| circuit.all(premises.into_iter().chain([wrong]))));
        }
    }
    !circuit.any(breaches)
}
