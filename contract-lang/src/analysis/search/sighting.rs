//! Looking for a state of the proof model that may be the target of a question.
//!
//! Some targets say that no commit can do something. A state is cleared of that by an *escape*: a real commit that
//! surely does it there. The solver guesses a state, an escape is sought for it, and the next guess must be a state in
//! which no known escape works.
//!
//! A target is said of a state after any wait. An escape must work at that very time. Only an escape from a deadlock may
//! wait longer, until every window has run out, since a limit on the rate of commits is no deadlock.

use super::frozen::Frozen;
use super::question::{Posed, Question, Scene, Target};
use crate::analysis::model::{Commit, KeyAccess, Later, Model, ProofModel};
use crate::analysis::solver::{Bit, Circuit, Exhausted};

/// A question's target, said of any state that has an invariant.
pub struct Sighting<'a> {
    model: &'a ProofModel,
    /// The state that the last commit left.
    pub state: Vec<Bit>,
    /// That state after any wait.
    later: Vec<Bit>,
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
        let later = model.after_any_wait(circuit, &state);
        let scene = Scene { model, circuit, state: &later.state, coalition: coalition.as_deref(), may_change };
        let mut posed = scene.pose(&question.target)?;
        posed.holds.push(later.is_possible);
        let may_wait = matches!(question.target, Target::Deadlock);
        let escapes = match &posed.blockers {
            Some(blockers) => Some(Escapes::new(circuit, frozen, blockers.len(), may_wait)?),
            None => None,
        };
        Ok(Self { model, state, later: later.state, coalition, posed, escapes_fail: Vec::new(), escapes })
    }

    /// Whether some state that meets `assumed` may be the target. If so, the circuit's solution is such a state.
    pub fn is_possible(&mut self, circuit: &mut Circuit, assumed: &[Bit]) -> Result<bool, Exhausted> {
        loop {
            if !circuit.solve(&[assumed, &self.posed.holds, &self.escapes_fail].concat())? {
                return Ok(false);
            }
            let (Some(escapes), Some(blockers)) = (&mut self.escapes, &self.posed.blockers) else { return Ok(true) };
            let Some(escape) = escapes.find(&circuit.values(&self.later), &circuit.values(blockers))? else {
                return Ok(true);
            };
            self.escapes_fail.push(!self.model.surely_works(
                circuit,
                &self.later,
                &escape,
                blockers,
                escapes.may_wait,
            )?);
        }
    }

    /// The bits that made the last state that was found, which is the solution of `circuit`, a possible target.
    pub fn reasons(&self, circuit: &Circuit) -> Vec<Bit> {
        // The blockers that were found must stay as they are, since the search for an escape took them as given.
        let mut reasons = [&self.posed.holds[..], self.posed.blockers.as_deref().unwrap_or_default()].concat();
        if let Some(escapes) = &self.escapes {
            let rules_out_escapes =
                |(here, there): &(&Bit, &Bit)| escapes.circuit.was_to_blame(there.is(circuit.value(**here)));
            reasons.extend(self.later.iter().zip(&escapes.state).filter(rules_out_escapes).map(|(here, _)| *here));
        }
        reasons
    }
}

/// The search for a real commit that surely does the deed in a given state, without given keys.
struct Escapes {
    circuit: Circuit,
    state: Vec<Bit>,
    blockers: Vec<Bit>,
    commit: Commit,
    works: Bit,
    may_wait: bool,
}

impl Escapes {
    fn new(main_circuit: &Circuit, frozen: &Frozen<'_>, keys: usize, may_wait: bool) -> Result<Self, Exhausted> {
        let mut circuit = Circuit::new(&main_circuit.budget);
        let earlier = frozen.any_state(&mut circuit);
        let Later { state, is_possible, .. } = frozen.model.after_any_wait(&mut circuit, &earlier);
        circuit.require(is_possible);
        let blockers = circuit.free_bits(keys);
        let commit = frozen.model.any_real_commit(&mut circuit)?;
        let works = frozen.model.surely_works(&mut circuit, &state, &commit, &blockers, may_wait)?;
        Ok(Self { circuit, state, blockers, commit, works, may_wait })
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
