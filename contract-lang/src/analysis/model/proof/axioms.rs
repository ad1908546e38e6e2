//! Statements about the proof model's bits that hold of every real state and every real commit.

use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted, TRUE};

/// One bit of the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// The constant `true`.
    Always,
    State(usize),
    /// One of a commit's action bits.
    Action(usize),
}

/// A signal, and the truth that it is said to have.
pub type Literal = (Signal, bool);

impl Signal {
    /// The signal that stands `count` places further on.
    pub fn plus(self, count: usize) -> Self {
        match self {
            Self::Always => self,
            Self::State(bit) => Self::State(bit + count),
            Self::Action(bit) => Self::Action(bit + count),
        }
    }

    pub fn read(self, state: &[Bit], actions: &[Bit]) -> Bit {
        match self {
            Self::Always => TRUE,
            Self::State(bit) => state[bit],
            Self::Action(bit) => actions[bit],
        }
    }
}

/// Each axiom is a list of literals, one of which holds.
pub struct Axioms {
    pub list: Vec<Vec<Literal>>,
    budget: Budget,
}

impl Axioms {
    pub fn new(budget: &Budget) -> Self {
        Self { list: Vec::new(), budget: budget.clone() }
    }

    /// Adds that `conclusion` holds whenever all of `premises` do.
    pub fn add(&mut self, premises: &[Literal], conclusion: Literal) -> Result<(), Exhausted> {
        let failed_premises = premises.iter().map(|(signal, truth)| (*signal, !truth));
        self.list.push(failed_premises.chain([conclusion]).collect());
        self.budget.spend(8 + premises.len())
    }

    /// Whether `state` keeps to the axioms that are about a state alone.
    pub fn hold_of_state(&self, circuit: &mut Circuit, state: &[Bit]) -> Bit {
        all_hold(circuit, self.list.iter().filter(|axiom| !is_about_a_commit(axiom)), state, &[])
    }

    /// Whether a commit with these `actions` keeps to the other axioms in `state`.
    pub fn hold_of_commit(&self, circuit: &mut Circuit, state: &[Bit], actions: &[Bit]) -> Bit {
        all_hold(circuit, self.list.iter().filter(|axiom| is_about_a_commit(axiom)), state, actions)
    }
}

fn is_about_a_commit(axiom: &[Literal]) -> bool {
    axiom.iter().any(|(signal, _)| matches!(signal, Signal::Action(_)))
}

fn all_hold<'a>(
    circuit: &mut Circuit,
    axioms: impl Iterator<Item = &'a Vec<Literal>>,
    state: &[Bit],
    actions: &[Bit],
) -> Bit {
    let holds =
        |axiom: &Vec<Literal>| circuit.any(axiom.iter().map(|(signal, truth)| signal.read(state, actions).is(*truth)));
    let each_holds: Vec<Bit> = axioms.map(holds).collect();
    circuit.all(each_holds)
}
