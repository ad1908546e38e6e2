//! The state bits of the proof model that no history changes.
//!
//! Every bit is first guessed to keep its value. Each guess that one accepted commit can break, in some state where
//! all guesses hold, is dropped. What is left when no more can be broken holds after any number of commits.

use super::question::{Question, some_members};
use crate::analysis::model::{Model, ProofModel};
use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted};

pub struct Frozen<'a> {
    pub model: &'a ProofModel,
    /// For each state bit, whether it keeps its first value.
    bits: Vec<bool>,
}

/// One commit of the histories that a question is about.
pub struct Transition {
    /// The commit is accepted, and the state after it keeps to the axioms.
    pub happens: Bit,
    pub next: Vec<Bit>,
}

impl<'a> Frozen<'a> {
    /// The invariant that says nothing.
    pub fn nothing(model: &'a ProofModel) -> Self {
        Self { model, bits: vec![false; model.start().len()] }
    }

    /// What holds of the first state alone: every bit has its first value.
    pub fn everything(model: &'a ProofModel) -> Self {
        Self { model, bits: vec![true; model.start().len()] }
    }

    pub fn find(model: &'a ProofModel, question: &Question, budget: &Budget) -> Result<Self, Exhausted> {
        budget.spend_on_texts(4 * model.slice().atoms.len())?;
        let named_rests = model.named_rests();
        let mut frozen = Self::everything(model);
        loop {
            // A guess about an open name holds for every unknown name. So if no open name gets a key in some folder,
            // the rest of that folder gets none, and that guess needs no check of its own.
            let mut to_check = frozen.bits.clone();
            for named in named_rests.iter().filter(|named| named.of_open_name.iter().all(|bit| frozen.bits[*bit])) {
                to_check[named.rest] = false;
            }
            let guesses = (0..to_check.len()).filter(|bit| to_check[*bit]).collect();
            let broken = frozen.broken_guesses(guesses, question, budget)?;
            if broken.is_empty() {
                return Ok(frozen);
            }
            for bit in broken {
                frozen.bits[bit] = false;
            }
        }
    }

    fn broken_guesses(
        &self,
        mut standing: Vec<usize>,
        question: &Question,
        budget: &Budget,
    ) -> Result<Vec<usize>, Exhausted> {
        let mut circuit = Circuit::new(budget);
        let coalition = question.limits_coalition().then(|| question.any_coalition(&mut circuit, self.model.slice()));
        let state = self.any_state(&mut circuit);
        let Transition { happens, next } = self.transition(&mut circuit, &state, question, coalition.as_deref())?;
        let is_changed = |bit: &usize| next[*bit].is(!self.model.start()[*bit]);
        let mut broken = Vec::new();
        loop {
            let one_breaks = circuit.free();
            circuit.require_any(standing.iter().map(is_changed).chain([!one_breaks]));
            if !circuit.solve(&[happens, one_breaks])? {
                return Ok(broken);
            }
            circuit.require(!one_breaks);
            broken.extend(standing.extract_if(.., |bit| circuit.value(is_changed(bit))));
        }
    }

    /// Any state that keeps to the axioms and in which the frozen bits have their first values.
    pub fn any_state(&self, circuit: &mut Circuit) -> Vec<Bit> {
        let bits = self.bits.iter().zip(self.model.start());
        let state: Vec<Bit> =
            bits.map(|(frozen, first)| if *frozen { Bit::Known(*first) } else { circuit.free() }).collect();
        let is_possible = self.model.is_possible(circuit, &state);
        circuit.require(is_possible);
        state
    }

    /// Any wait in `state`, and then any commit that may be part of a history for `question`.
    pub fn transition(
        &self,
        circuit: &mut Circuit,
        state: &[Bit],
        question: &Question,
        coalition: Option<&[Bit]>,
    ) -> Result<Transition, Exhausted> {
        let members = some_members(circuit, self.model.slice(), coalition);
        let commit = self.model.any_commit(circuit, members, &|_| !question.keys_fixed);
        let later = self.model.after_any_wait(circuit, state);
        let verdict = self.model.judge(circuit, &later.state, &commit)?;
        let next = self.model.next(circuit, &later.state, &commit, &verdict)?;
        let is_possible = self.model.is_possible(circuit, &next);
        Ok(Transition { happens: circuit.all([later.is_possible, verdict.accepted, is_possible]), next })
    }

    /// The places of the bits that may change.
    pub fn moving_bits(&self) -> impl Iterator<Item = usize> {
        (0..self.bits.len()).filter(|bit| !self.bits[*bit])
    }

    /// Whether some history may change the key at `path`.
    pub fn may_change(&self, path: &str) -> bool {
        !self.bits[self.model.bit_of_key(path)]
    }
}
