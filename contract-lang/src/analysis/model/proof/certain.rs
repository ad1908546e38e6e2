//! Commits that are surely accepted.
//!
//! To prove that there is no deadlock is to show that some commit is accepted in every state. A commit that the model
//! merely allows is not enough for that. So these commits are kept to what can really be made, and wherever the model
//! does not know something, the rules are given the worse case.

use std::collections::BTreeSet;

use super::estimate::{Bounds, Estimate, UNKNOWN, having};
use super::facts::bits_of_value;
use super::keys::Keys;
use super::layout::{Meaning, OPEN_NAMES, ProofModel};
use super::places::{ANY_NAME_MARK, Place};
use crate::analysis::model::checks::Origin;
use crate::analysis::model::machine::{Commit, Model};
use crate::analysis::model::values::samples;
use crate::analysis::solver::{Bit, Circuit, Exhausted, FALSE, TRUE};
use crate::{Path, Type};

impl ProofModel {
    /// Any commit that can really be made, and that no rule outside the slice refuses.
    ///
    /// It writes only to slots with real paths that are in the slice's vocabulary. A key that it posts is a new one,
    /// and any other value is one of a few samples. The signer bit for all other keys says that every key in the state is willing to sign.
    pub fn any_real_commit(&self, circuit: &mut Circuit) -> Result<Commit, Exhausted> {
        let members = circuit.free_bits(self.slice.member_count());
        let mut commit = self.any_commit(circuit, members, &|_| true);
        let tested = self.paths_of_tested_posts();
        for place in &self.places().list {
            let is_real = !place.is_rest && !place.path.contains(ANY_NAME_MARK);
            commit.actions[place.posted_facts.clone()].fill(FALSE);
            if !is_real || !self.slice.vocabulary.has_path(&place.path, &circuit.budget)? {
                commit.actions[place.posts..place.posted_facts.start].fill(FALSE);
            } else if tested.contains(place.path.as_str()) {
                post_a_sample(circuit, place, &mut commit.actions)?;
            }
        }
        commit.actions[self.quantities.comparisons.clone()].fill(FALSE);
        for (word, bit) in self.words.iter().zip(&mut commit.actions[self.places().actions_end..]) {
            if !self.slice.vocabulary.has_word(word) {
                *bit = FALSE;
            }
        }
        Ok(commit)
    }

    /// The paths at which it matters what a commit posts.
    fn paths_of_tested_posts(&self) -> BTreeSet<&str> {
        let origins = self.monitors.checks.iter().flatten().flatten().flat_map(|(check, _)| check.origins());
        let posted = origins.filter_map(|origin| if let Origin::Posted(path) = origin { Some(path) } else { None });
        let summed = self.monitors.counters.iter().filter_map(|counter| counter.summed.as_ref());
        posted.chain(summed).map(|path| path.as_str()).collect()
    }

    /// Whether a real commit surely does the deed and is accepted, if `blockers` do not sign it. With `may_wait`, it is
    /// enough that it does so once every window has run out.
    ///
    /// A state bit that is a constant must have that value in every reachable state. For the bits of an open name,
    /// nothing else is relied on, since the rules must be met for all unknown names and not only for that one.
    pub fn surely_works(
        &self,
        circuit: &mut Circuit,
        state: &[Bit],
        commit: &Commit,
        blockers: &[Bit],
        may_wait: bool,
    ) -> Result<Bit, Exhausted> {
        let at_once = self.surely_works_at(circuit, state, commit, blockers, false)?;
        if !may_wait || !self.quantities.tallies.iter().any(|tally| tally.has_window) {
            return Ok(at_once);
        }
        let after_windows = self.surely_works_at(circuit, state, commit, blockers, true)?;
        Ok(circuit.any([at_once, after_windows]))
    }

    fn surely_works_at(
        &self,
        circuit: &mut Circuit,
        state: &[Bit],
        commit: &Commit,
        blockers: &[Bit],
        after_windows: bool,
    ) -> Result<Bit, Exhausted> {
        circuit.budget.spend(2 * (state.len() + commit.signers.len() + self.meanings.len()))?;
        let willing = commit.signers.iter().zip(blockers);
        let signing: Vec<Bit> = willing.map(|(willing, blocks)| circuit.all([*willing, !*blocks])).collect();
        let everyone_signs = circuit.all(signing.iter().copied());
        let with_unknown_keys = |signs: Bit| {
            let places = self.places().list.len();
            let posted_keys = &commit.signers[signing.len() + 2 * places..];
            commit.signed_by([&signing[..], &vec![signs; 2 * places], posted_keys].concat())
        };
        let fewest_signers = with_unknown_keys(everyone_signs);
        let most_signers = with_unknown_keys(TRUE);

        let keys = Keys::new(circuit, self.places(), state);
        let estimate =
            Estimate::cautious(circuit, &self.quantities, &self.axioms, [state, &commit.actions], after_windows)?;
        let mut bounds: Vec<Bounds> = Vec::new();
        for (atom, meaning) in self.monitors.atoms.iter().zip(&self.meanings) {
            let has_open_name = atom.patterns().iter().any(|pattern| pattern.as_str().contains(ANY_NAME_MARK));
            let of_atom = match meaning {
                Meaning::Checks(checks) => self.bounds_on_checks(circuit, checks, &estimate, &bounds),
                _ if has_open_name && self.varies_by_name(meaning, state) => UNKNOWN,
                _ => {
                    let [surely, _] = self.bounds_on_truth(circuit, meaning, state, &fewest_signers, &keys);
                    let [_, possibly] = self.bounds_on_truth(circuit, meaning, state, &most_signers, &keys);
                    [surely, possibly]
                }
            };
            bounds.push(of_atom);
        }
        let surely_has = |atom: usize, truth: bool| having(bounds[atom], truth)[0];
        let may_have = |atom: usize, truth: bool| !surely_has(atom, !truth);

        let mut most_duties = state.to_vec();
        let names = self.monitors.names.len();
        for bit in self.monitors.bits_for_names(names - OPEN_NAMES..names) {
            most_duties[bit] = Bit::Known(state[bit] != FALSE);
        }
        let refusals = self.monitors.refusals(circuit, &most_duties, &may_have);

        let deed = &self.slice.focus.deed;
        let mut conditions: Vec<Bit> = refusals.into_iter().map(|refuses| !refuses).collect();
        conditions.push(self.deletes_rightly(circuit, state, commit));
        conditions.push(self.monitors.meets_deed(circuit, &surely_has));
        if deed.changes_keys {
            conditions.push(self.changes_keys(circuit, state, commit));
        }
        Ok(circuit.all(conditions))
    }

    /// Whether an atom about an open name can differ between unknown names. It cannot if it is about the commit alone,
    /// which writes under none of them, or if what it looks at is always absent.
    fn varies_by_name(&self, meaning: &Meaning, state: &[Bit]) -> bool {
        let may_be_occupied = |place: &Place| state[place.occupied] != FALSE;
        let places = &self.places().list;
        match meaning {
            Meaning::Signed(_, range) => {
                places[range.clone()].iter().any(|place| place.holds_keys && may_be_occupied(place))
            }
            Meaning::Exists(range) => places[range.clone()].iter().any(may_be_occupied),
            _ => false,
        }
    }
}

/// Sets the action bits of `place` so that the commit posts one of a few real values there, or nothing.
fn post_a_sample(circuit: &mut Circuit, place: &Place, actions: &mut [Bit]) -> Result<(), Exhausted> {
    let kind = Path::new(&place.path).map_err(|_| Exhausted)?.kind();
    if kind == Type::Id {
        return Ok(());
    }
    let values = samples(kind, &place.facts.iter().collect::<Vec<_>>(), None, None, &circuit.budget)?;
    let choices = circuit.free_bits(values.len());
    circuit.require_at_most_one(&choices);
    let truths: Vec<Vec<bool>> =
        values.iter().map(|value| bits_of_value(&place.facts, Some(value)).collect()).collect();
    for (fact, bit) in place.posted_facts.clone().enumerate() {
        actions[bit] = circuit.any(choices.iter().zip(&truths).filter(|(_, of)| of[fact]).map(|(choice, _)| *choice));
    }
    actions[place.posts] = circuit.any(choices);
    Ok(())
}
