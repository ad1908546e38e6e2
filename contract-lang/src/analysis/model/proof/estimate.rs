//! What is certain of the bits of a state and a real commit, however the things that are not known turn out.

use super::axioms::{Axioms, Literal, Signal};
use super::facts::bits_of_number;
use super::quantities::{Quantities, Quantity};
use crate::analysis::solver::{Bit, Circuit, Exhausted, FALSE, TRUE};

/// Whether something is surely true, and whether it is possibly true.
pub type Bounds = [Bit; 2];

/// The bounds of something of which nothing is known.
pub const UNKNOWN: Bounds = [FALSE, TRUE];

/// The bounds on its having `truth`.
pub fn having([surely, possibly]: Bounds, truth: bool) -> Bounds {
    if truth { [surely, possibly] } else { [!possibly, !surely] }
}

/// The bounds on all of `parts` being true.
pub fn all_of(circuit: &mut Circuit, parts: &[Bounds]) -> Bounds {
    [0, 1].map(|side| circuit.all(parts.iter().map(|part| part[side])))
}

/// Bounds on each state bit and each action bit.
pub struct Estimate {
    state: Vec<Bounds>,
    actions: Vec<Bounds>,
}

impl Estimate {
    /// The estimate that takes every bit to be right.
    pub fn exact(state: &[Bit], actions: &[Bit]) -> Self {
        let exactly = |bits: &[Bit]| bits.iter().map(|bit| [*bit; 2]).collect();
        Self { state: exactly(state), actions: exactly(actions) }
    }

    /// What holds of a real commit in `state`, for every unknown name in the place of an open one.
    ///
    /// Of an open name it relies only on the state bits that are constants. Of how the commit compares with the state, it
    /// knows only what the axioms say. With `after_windows`, the commit is made once every window has run out.
    pub fn cautious(
        circuit: &mut Circuit,
        quantities: &Quantities,
        axioms: &Axioms,
        [state, actions]: [&[Bit]; 2],
        after_windows: bool,
    ) -> Result<Self, Exhausted> {
        let mut estimate = Self::exact(state, actions);
        estimate.actions[quantities.comparisons.clone()].fill(UNKNOWN);
        for bit in bits_of_open_names(quantities) {
            estimate.state[bit] = [Bit::Known(state[bit] == TRUE), Bit::Known(state[bit] != FALSE)];
        }
        if after_windows {
            estimate.let_windows_run_out(quantities);
        }
        circuit.budget.spend(4 * axioms.list.len())?;
        for axiom in &axioms.list {
            estimate.learn_from(circuit, axiom);
        }
        Ok(estimate)
    }

    pub fn of(&self, signal: Signal) -> Bounds {
        match signal {
            Signal::Always => [TRUE; 2],
            Signal::State(bit) => self.state[bit],
            Signal::Action(bit) => self.actions[bit],
        }
    }

    /// Any date may pass meanwhile.
    fn let_windows_run_out(&mut self, quantities: &Quantities) {
        for tally in quantities.tallies.iter().filter(|tally| tally.has_window) {
            for (bit, truth) in tally.total.clone().zip(bits_of_number(&tally.bounds, 0)) {
                self.state[bit] = [Bit::Known(truth); 2];
            }
        }
        for [_, possibly] in &mut self.state[quantities.clock.clone()] {
            *possibly = TRUE;
        }
        for ((_, left, right), bit) in quantities.state_relations() {
            if quantities.moves_with_time(left) || quantities.moves_with_time(right) {
                self.state[bit] = UNKNOWN;
            }
        }
    }

    /// A literal of an axiom surely holds if all the others surely fail.
    fn learn_from(&mut self, circuit: &mut Circuit, axiom: &[Literal]) {
        let before: Vec<Bounds> = axiom.iter().map(|(signal, truth)| having(self.of(*signal), *truth)).collect();
        for (place, (signal, truth)) in axiom.iter().enumerate() {
            let [surely, possibly] = before[place];
            if surely == possibly {
                continue;
            }
            let others = before.iter().enumerate().filter(|(other, _)| *other != place);
            let is_forced = circuit.all(others.map(|(_, [_, may_hold])| !*may_hold));
            let learnt = having([circuit.any([surely, is_forced]), possibly], *truth);
            match signal {
                Signal::Always => {}
                Signal::State(bit) => self.state[*bit] = learnt,
                Signal::Action(bit) => self.actions[*bit] = learnt,
            }
        }
    }
}

/// The state bits that speak of an open name.
fn bits_of_open_names(quantities: &Quantities) -> Vec<usize> {
    let mut bits = Vec::new();
    for (slot, place) in quantities.places.list.iter().enumerate() {
        if quantities.has_open_name(Quantity::Stored(slot)) {
            bits.extend(place.occupied..place.stored_facts.end);
        }
    }
    let is_open = |counter: usize| quantities.has_open_name(Quantity::Total(counter));
    for (_, tally) in quantities.tallies.iter().enumerate().filter(|(counter, _)| is_open(*counter)) {
        bits.extend(tally.total.clone().chain([tally.may_have_negative]));
    }
    let nestings = quantities.nestings.iter().filter(|nesting| is_open(nesting.inner) || is_open(nesting.outer));
    bits.extend(nestings.map(|nesting| nesting.bit));
    for ((_, left, right), bit) in quantities.state_relations() {
        if quantities.has_open_name(left) || quantities.has_open_name(right) {
            bits.push(bit);
        }
    }
    bits
}
