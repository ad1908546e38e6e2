//! Facts that hold after any number of commits, found by guessing many and dropping each that a commit can break.

use super::circuit::{Bit, Budget, Circuit, Exhausted};
use super::model::{Input, Model};

/// With more changing bits than this, pairs of them are too many to try.
const MOST_PAIRED_BITS: usize = 48;

/// Which histories count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    /// Only those that at most so many of today's members sign.
    pub coalition: Option<usize>,
    /// Only those that leave every key alone.
    pub keys_fixed: bool,
    /// More than the real ones: predicates about signers may come out in any way that some keys could make them.
    pub any_keys: bool,
}

/// A state bit and a value for it.
type Fact = (usize, bool);

pub struct Invariant {
    /// For each state bit, whether it never changes.
    frozen: Vec<bool>,
    /// Of each pair, one always holds.
    pairs: Vec<[Fact; 2]>,
}

impl Invariant {
    /// The bits that no history in `scope` changes.
    pub fn frozen_bits(model: &Model, scope: Scope, budget: &Budget) -> Result<Self, Exhausted> {
        let mut invariant = Self { frozen: vec![true; model.initial.len()], pairs: Vec::new() };
        loop {
            let (mut circuit, next) = invariant.one_commit(model, scope, budget)?;
            let mut kept: Vec<usize> = (0..next.len()).filter(|bit| invariant.frozen[*bit]).collect();
            if !drop_broken(&mut circuit, &mut kept, |_, bit| next[*bit].is(model.initial[*bit]))? {
                return Ok(invariant);
            }
            invariant.frozen.fill(false);
            kept.into_iter().for_each(|bit| invariant.frozen[bit] = true);
        }
    }

    /// The same, and what always holds of pairs of the other bits; `None` if there are too many to try.
    pub fn with_pairs(&self, model: &Model, scope: Scope, budget: &Budget) -> Result<Option<Self>, Exhausted> {
        let facts: Vec<Fact> = (0..self.frozen.len())
            .filter(|bit| !self.frozen[*bit])
            .flat_map(|bit| [(bit, false), (bit, true)])
            .collect();
        if facts.len() > 2 * MOST_PAIRED_BITS {
            return Ok(None);
        }
        let pairs =
            facts.iter().flat_map(|one| facts.iter().filter(|other| other.0 > one.0).map(|other| [*one, *other]));
        let pairs = pairs.filter(|pair| pair.iter().any(|(bit, value)| model.initial[*bit] == *value)).collect();
        let mut invariant = Self { frozen: self.frozen.clone(), pairs };
        loop {
            let (mut circuit, next) = invariant.one_commit(model, scope, budget)?;
            if !drop_broken(&mut circuit, &mut invariant.pairs, |circuit, pair| {
                circuit.any(pair.map(|(bit, value)| next[bit].is(value)))
            })? {
                return Ok(Some(invariant));
            }
        }
    }

    /// Any state that has this invariant.
    pub fn any_state(&self, model: &Model, circuit: &mut Circuit) -> Vec<Bit> {
        let state = model.any_state(circuit, &self.frozen);
        self.pairs.iter().for_each(|pair| circuit.require_any(pair.map(|(bit, value)| state[bit].is(value))));
        state
    }

    /// Puts constants in the place of the bits that never change.
    pub fn simplify(&self, model: &Model, state: &mut [Bit]) {
        (0..state.len()).filter(|bit| self.frozen[*bit]).for_each(|bit| state[bit] = Bit::Known(model.initial[bit]));
    }

    /// Whether no commit changes anything.
    pub fn is_still(&self) -> bool {
        self.frozen.iter().all(|frozen| *frozen)
    }

    /// Whether no name or key beyond the model's can come to matter.
    ///
    /// Further names only add ways to be refused. So where the question is whether some commit `is_possible`, and
    /// nothing is assumed of the model's new names, they stand for any number. Further keys add to thresholds.
    pub fn is_closed(&self, model: &Model, is_possible: bool) -> bool {
        let open = if is_possible && self.pairs.is_empty() { &model.new_keys } else { &model.open_ended };
        model.world.complete && open.iter().all(|bit| self.frozen[*bit])
    }

    /// The state after any accepted commit on any state that has this invariant.
    fn one_commit(&self, model: &Model, scope: Scope, budget: &Budget) -> Result<(Circuit, Vec<Bit>), Exhausted> {
        let mut circuit = Circuit::new(budget);
        let (state, input) = (self.any_state(model, &mut circuit), model.any_commit(&mut circuit, scope));
        let step = model.step(&mut circuit, &state, &input)?;
        circuit.require_any([step.accepted]);
        limit_signers(model, &mut circuit, scope, &input);
        Ok((circuit, step.next))
    }
}

fn limit_signers(model: &Model, circuit: &mut Circuit, scope: Scope, input: &Input) {
    if let Some(most) = scope.coalition {
        let too_many = circuit.at_least(most + 1, &input.signers[..model.world.members]);
        circuit.require_any([!too_many]);
    }
}

/// Removes every guess that some solution of the circuit breaks, and says whether there was one.
fn drop_broken<T>(
    circuit: &mut Circuit,
    guesses: &mut Vec<T>,
    holds: impl Fn(&mut Circuit, &T) -> Bit,
) -> Result<bool, Exhausted> {
    let before = guesses.len();
    let mut standing: Vec<(T, Bit)> =
        guesses.drain(..).map(|guess| (holds(circuit, &guess), guess)).map(|(bit, guess)| (guess, bit)).collect();
    loop {
        // A clause under a switch is much cheaper than a gate, and is retired after its turn.
        let switch = circuit.free();
        circuit.require_any(standing.iter().map(|(_, holds)| !*holds).chain([!switch]));
        let broken = circuit.solve(&[switch])?;
        circuit.require_any([!switch]);
        if !broken {
            guesses.extend(standing.into_iter().map(|(guess, _)| guess));
            return Ok(guesses.len() < before);
        }
        standing.retain(|(_, holds)| circuit.value(*holds));
    }
}
