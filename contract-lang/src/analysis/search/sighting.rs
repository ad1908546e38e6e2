//! Looking for a state of the proof model that may be the target of a question.
//!
//! Some targets say that no commit can do something. A state is cleared of that by an *escape*: a real commit that
//! surely does it there. The solver guesses a state, an escape is sought for it, and the next guess must be a state in
//! which no known escape works.

use super::frozen::Frozen;
use super::question::{Posed, Question, Scene};
use crate::analysis::model::{Commit, KeyAccess, Model, ProofModel};
use crate::analysis::solver::{Bit, Circuit, Exhausted};

/// A question's target, said of any state that has an invariant.
pub struct Sighting<'a> {
    model: &'a ProofModel,
    pub state: Vec<Bit>,
    /// `None` stands for all members.
    pub coalition: Option<Vec<Bit>>,
    posed: Posed,
    /// That each escape found so far does not surely work.
    escapes_fail: Vec<Bit>,
    escapes: Option<Escapes>,
}

impl<'a> Sighting<'a> {
    /// `may_change` says which keys an accepted commit of the question's coalition can change.
    pub fn new(
        circuit: &mut Circuit,
        frozen: &Frozen<'a>,
        question: &Question,
        may_change: KeyAccess<'_>,
    ) -> Result<Self, Exhausted> {
        let model = frozen.model;
        let coalition = question.limits_coalition().then(|| question.any_coalition(circuit, model.slice()));
        let state = frozen.any_state(circuit);
        let scene = Scene { model, circuit, state: &state, coalition: coalition.as_deref(), may_change };
        let posed = scene.pose(&question.target)?;
        let escapes =
            posed.blockers.as_ref().map(|blockers| Escapes::new(circuit, frozen, blockers.len())).transpose()?;
        Ok(Self { model, state, coalition, posed, escapes_fail: Vec::new(), escapes })
    }

    /// Whether some state that meets `assumed` may be the target. If so, the circuit's solution is such a state.
    pub fn is_possible(&mut self, circuit: &mut Circuit, assumed: &[Bit]) -> Result<bool, Exhausted> {
        loop {
            if !circuit.solve(&[assumed, &self.posed.holds, &self.escapes_fail].concat())? {
                return Ok(false);
            }
            let (Some(escapes), Some(blockers)) = (&mut self.escapes, &self.posed.blockers) else { return Ok(true) };
            let Some(escape) = escapes.find(&circuit.values(&self.state), &circuit.values(blockers))? else {
                return Ok(true);
            };
            self.escapes_fail.push(!self.model.surely_works(circuit, &self.state, &escape, blockers)?);
        }
    }

    /// The bits that made the last state that was found a possible target. With those, it is enough to keep the
    /// values of the state bits for which [`Self::rules_out_escapes`] holds.
    pub fn reasons(&self) -> Vec<Bit> {
        // The blockers that were found must stay as they are, since the search for an escape took them as given.
        [&self.posed.holds[..], self.posed.blockers.as_deref().unwrap_or_default()].concat()
    }

    /// Whether the value of this state bit was needed to show that the last state has no escape.
    pub fn rules_out_escapes(&self, bit: usize, value: bool) -> bool {
        self.escapes.as_ref().is_some_and(|escapes| escapes.circuit.was_to_blame(escapes.state[bit].is(value)))
    }
}

/// The search for a real commit that surely does the deed in a given state, without given keys.
struct Escapes {
    circuit: Circuit,
    state: Vec<Bit>,
    blockers: Vec<Bit>,
    commit: Commit,
    works: Bit,
}

impl Escapes {
    fn new(main_circuit: &Circuit, frozen: &Frozen<'_>, keys: usize) -> Result<Self, Exhausted> {
        let mut circuit = Circuit::new(&main_circuit.budget);
        let state = frozen.any_state(&mut circuit);
        let blockers = circuit.free_bits(keys);
        let commit = frozen.model.any_real_commit(&mut circuit)?;
        let works = frozen.model.surely_works(&mut circuit, &state, &commit, &blockers)?;
        Ok(Self { circuit, state, blockers, commit, works })
    }

    /// An escape, as constants. One that does little and that everyone signs works in the most other states.
    fn find(&mut self, state: &[bool], blockers: &[bool]) -> Result<Option<Commit>, Exhausted> {
        let given = self.state.iter().zip(state).chain(self.blockers.iter().zip(blockers));
        let mut assumed: Vec<Bit> = given.map(|(bit, value)| bit.is(*value)).collect();
        assumed.push(self.works);
        let willing = &self.commit.signers[..blockers.len()];
        let with_everyone = [&assumed[..], willing].concat();
        if self.circuit.solve(&with_everyone)? {
            assumed = with_everyone;
        } else if !self.circuit.solve(&assumed)? {
            return Ok(None);
        }
        self.circuit.prune(&mut assumed, &self.commit.actions)?;
        self.circuit.prune(&mut assumed, &willing.iter().map(|signs| !*signs).collect::<Vec<_>>())?;
        let actions = Bit::constants(&self.circuit.values(&self.commit.actions));
        Ok(Some(Commit { actions, signers: Bit::constants(&self.circuit.values(&self.commit.signers)) }))
    }
}
