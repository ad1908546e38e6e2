//! Commits that are surely accepted.
//!
//! To prove that there is no deadlock is to show that some commit is accepted in every state. A commit that the model
//! merely allows is not enough for that. So these commits are kept to what can really be made, and wherever the model
//! does not know something, the rules are given the worse case.

use super::keys::Keys;
use super::layout::{Meaning, OPEN_NAMES, ProofModel};
use super::places::ANY_NAME_MARK;
use crate::analysis::model::machine::{Commit, Model};
use crate::analysis::solver::{Bit, Circuit, Exhausted, FALSE, TRUE};
use crate::syntax::predicate::Subject;

impl ProofModel {
    /// Any commit that can really be made, and that no rule outside the slice refuses.
    ///
    /// It writes only to slots with real paths that are in the slice's vocabulary. A key that it posts is a new one.
    /// The signer bit for all other keys says that every key in the state is willing to sign.
    pub fn any_real_commit(&self, circuit: &mut Circuit) -> Result<Commit, Exhausted> {
        let members = circuit.free_bits(self.slice.member_count());
        let mut commit = self.any_commit(circuit, members, &|_| true);
        for place in &self.places.list {
            let is_real = !place.is_rest && !place.path.contains(ANY_NAME_MARK);
            if !is_real || !self.slice.vocabulary.has_path(&place.path, &circuit.budget)? {
                commit.actions[place.posts..place.posted_facts.end].fill(FALSE);
            }
        }
        for (word, bit) in self.words.iter().zip(&mut commit.actions[self.places.actions_end..]) {
            if !self.slice.vocabulary.has_word(word) {
                *bit = FALSE;
            }
        }
        Ok(commit)
    }

    /// Whether a real commit surely does the deed and is accepted, if `blockers` do not sign it.
    ///
    /// A state bit that is a constant must have that value in every reachable state. For the bits of an open name,
    /// nothing else is relied on, since the rules must be met for all unknown names and not only for that one.
    pub fn surely_works(
        &self,
        circuit: &mut Circuit,
        state: &[Bit],
        commit: &Commit,
        blockers: &[Bit],
    ) -> Result<Bit, Exhausted> {
        circuit.budget.spend(2 * (state.len() + commit.signers.len() + self.meanings.len()))?;
        let willing = commit.signers.iter().zip(blockers);
        let signing: Vec<Bit> = willing.map(|(willing, blocks)| circuit.all([*willing, !*blocks])).collect();
        let everyone_signs = circuit.all(signing.iter().copied());
        let with_unknown_keys = |signs: Bit| {
            let places = self.places.list.len();
            let posted_keys = &commit.signers[signing.len() + 2 * places..];
            commit.signed_by([&signing[..], &vec![signs; 2 * places], posted_keys].concat())
        };
        let fewest_signers = with_unknown_keys(everyone_signs);
        let most_signers = with_unknown_keys(TRUE);

        let keys = Keys::new(circuit, &self.places, state);
        let mut bounds = Vec::new();
        for (atom, meaning) in self.monitors.atoms.iter().zip(&self.meanings) {
            let [surely, _] = self.bounds_on_truth(circuit, meaning, state, &fewest_signers, &keys);
            let [_, possibly] = self.bounds_on_truth(circuit, meaning, state, &most_signers, &keys);
            let has_open_name = atom.patterns().iter().any(|pattern| pattern.as_str().contains(ANY_NAME_MARK));
            let varies_by_name = has_open_name
                && atom.as_plain().is_none_or(|one| one.subject() != Subject::Actions)
                && !self.is_fixed(meaning, state);
            bounds.push(if varies_by_name { [FALSE, TRUE] } else { [surely, possibly] });
        }
        let surely_has = |atom: usize, truth: bool| if truth { bounds[atom][0] } else { !bounds[atom][1] };
        let may_have = |atom: usize, truth: bool| !surely_has(atom, !truth);

        let mut most_duties = state.to_vec();
        let names = self.monitors.names.len();
        for bit in self.monitors.bits_for_names(names - OPEN_NAMES..names) {
            most_duties[bit] = Bit::Known(state[bit] != FALSE);
        }
        let refusals = self.monitors.refusals(circuit, &most_duties, &may_have);

        let deed = &self.slice.focus.deed;
        let mut conditions: Vec<Bit> = refusals.into_iter().map(|refuses| !refuses).collect();
        conditions.push(self.is_well_formed(circuit, state, commit));
        conditions.push(self.monitors.meets_deed(circuit, &surely_has));
        if deed.changes_keys {
            conditions.push(self.changes_keys(circuit, state, commit));
        }
        Ok(circuit.all(conditions))
    }

    /// Whether an atom about an open name is the same for every unknown name, because a value that it needs is always
    /// absent.
    fn is_fixed(&self, meaning: &Meaning, state: &[Bit]) -> bool {
        let is_always_empty = |place: usize| state[self.places.list[place].occupied] == FALSE;
        match meaning {
            Meaning::Signed(_, range) => {
                range.clone().all(|place| !self.places.list[place].holds_keys || is_always_empty(place))
            }
            Meaning::Exists(range) => range.clone().all(is_always_empty),
            Meaning::Reads(slot, _) | Meaning::ComparesItself(slot, _) => is_always_empty(*slot),
            Meaning::Compares(order, _) => {
                let order = &self.orders[*order];
                state[order.first_bit..][..2] == [FALSE, FALSE]
            }
            _ => false,
        }
    }
}
