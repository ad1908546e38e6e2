//! What a commit may do in the proof model.

use super::keys::{Keys, Signatures};
use super::layout::{Meaning, ProofModel};
use super::places::IDLE_NAME;
use crate::analysis::model::machine::{Commit, KeyAccess, Model, Verdict};
use crate::analysis::model::monitors::Monitors;
use crate::analysis::model::slice::Slice;
use crate::analysis::solver::{Bit, Circuit, FALSE, TRUE};

impl ProofModel {
    /// Whether `state` keeps to the axioms. The bits of every real state do.
    pub fn is_possible(&self, circuit: &mut Circuit, state: &[Bit]) -> Bit {
        let mut axioms = Vec::new();
        for place in &self.places.list {
            axioms.push(place.facts.are_possible(circuit, state[place.occupied], &state[place.stored_facts.clone()]));
            axioms.extend(place.untouched.map(|untouched| circuit.implies(state[untouched], state[place.occupied])));
        }
        axioms.extend(self.orders.iter().map(|order| order.is_possible(circuit, &self.places, state)));
        circuit.all(axioms)
    }

    /// The signer bits of one of the three kinds that each place has, in the order that [`ProofModel`] gives.
    fn signers_by_place<'a>(&self, commit: &'a Commit, kind: usize) -> &'a [Bit] {
        let count = self.places.list.len();
        &commit.signers[self.slice.member_count() + 1 + kind * count..][..count]
    }

    pub(super) fn signatures<'a>(&self, commit: &'a Commit) -> Signatures<'a> {
        Signatures {
            members: &commit.signers[..self.slice.member_count()],
            some_unknown: self.signers_by_place(commit, 0),
            all_unknown: self.signers_by_place(commit, 1),
        }
    }

    /// Whether surely, and whether possibly, an atom holds. The two differ only for a count of unknown keys.
    pub(super) fn bounds_on_truth(
        &self,
        circuit: &mut Circuit,
        meaning: &Meaning,
        state: &[Bit],
        commit: &Commit,
        keys: &Keys<'_>,
    ) -> [Bit; 2] {
        let places = &self.places.list;
        let actions = &commit.actions;
        let exact = match meaning {
            Meaning::Signed(Some(count), range) => {
                return keys.at_least(circuit, *count, range.clone(), &self.signatures(commit));
            }
            Meaning::Signed(None, range) => keys.all_sign(circuit, range.clone(), &self.signatures(commit)),
            Meaning::Modifies(range) => circuit
                .any(places[range.clone()].iter().flat_map(|place| [actions[place.posts], actions[place.deletes]])),
            Meaning::Posts(range) => circuit.any(places[range.clone()].iter().map(|place| actions[place.posts])),
            Meaning::Deletes => circuit.any(places.iter().map(|place| actions[place.deletes])),
            Meaning::PostsOwnKey(slot) => {
                circuit.all([actions[places[*slot].posts], self.signers_by_place(commit, 2)[*slot]])
            }
            Meaning::Sets(slot, reading) => {
                let slot = &places[*slot];
                slot.facts.truth(circuit, reading, actions[slot.posts], &actions[slot.posted_facts.clone()])
            }
            Meaning::Unknown => return [FALSE, TRUE],
            Meaning::Word(bit) => actions[*bit],
            Meaning::Exists(range) => circuit.any(places[range.clone()].iter().map(|place| state[place.occupied])),
            Meaning::Reads(slot, reading) => {
                let slot = &places[*slot];
                slot.facts.truth(circuit, reading, state[slot.occupied], &state[slot.stored_facts.clone()])
            }
            Meaning::Compares(order, comparison) => self.orders[*order].truth(circuit, *comparison, state),
            Meaning::ComparesItself(slot, holds) => circuit.all([state[places[*slot].occupied], Bit::Known(*holds)]),
        };
        [exact; 2]
    }
}

impl Model for ProofModel {
    fn slice(&self) -> &Slice {
        &self.slice
    }

    fn monitors(&self) -> &Monitors {
        &self.monitors
    }

    fn start(&self) -> &[bool] {
        &self.start
    }

    fn any_commit(&self, circuit: &mut Circuit, members: Vec<Bit>, may_change: KeyAccess<'_>) -> Commit {
        let mut signers = members;
        signers.push(circuit.free_and_likely());
        for _ in 0..3 {
            let places = self.places.list.iter();
            signers.extend(places.map(|place| if place.holds_keys { circuit.free_and_likely() } else { FALSE }));
        }
        // A commit that does much breaks many guesses about an invariant at once, which saves calls of the solver.
        let mut actions = Vec::new();
        for place in &self.places.list {
            if place.path.contains(IDLE_NAME) || (place.holds_keys && !may_change(&place.path)) {
                actions.resize(place.posted_facts.end, FALSE);
            } else {
                actions.extend([circuit.free_and_likely(), circuit.free()]);
                actions.extend(circuit.free_bits(place.posted_facts.len()));
            }
        }
        actions.extend(circuit.free_bits(self.words.len()));
        Commit { actions, signers }
    }

    fn truths(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Vec<Bit> {
        let keys = Keys::new(circuit, &self.places, state);
        let mut truths = Vec::new();
        for meaning in &self.meanings {
            let [surely, possibly] = self.bounds_on_truth(circuit, meaning, state, commit, &keys);
            truths.push(circuit.between(surely, possibly));
        }
        // The real truths satisfy these axioms, so adding what they imply changes nothing for a real commit.
        let chosen = truths.clone();
        for (stronger, weaker) in &self.weaker_counts {
            truths[*weaker] = circuit.any([truths[*weaker], chosen[*stronger]]);
        }
        truths
    }

    fn is_well_formed(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Bit {
        let actions = &commit.actions;
        let mut conditions = Vec::new();
        for place in &self.places.list {
            conditions.push(circuit.implies(actions[place.deletes], state[place.occupied]));
            if !place.is_rest {
                conditions.push(circuit.implies(actions[place.deletes], !actions[place.posts]));
            }
            conditions.push(place.facts.are_possible(
                circuit,
                actions[place.posts],
                &actions[place.posted_facts.clone()],
            ));
        }
        circuit.all(conditions)
    }

    fn values_after(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Vec<Bit> {
        let actions = &commit.actions;
        let mut next = Vec::new();
        for place in &self.places.list {
            let posts = actions[place.posts];
            let deletes = actions[place.deletes];
            let is_left_alone = circuit.all([!posts, !deletes]);
            let surely_occupied = circuit.any_pair([(posts, TRUE), (state[place.occupied], !deletes)]);
            // A rest may hold many values, so a delete need not empty it.
            let possibly_occupied =
                if place.is_rest { circuit.any([posts, state[place.occupied]]) } else { surely_occupied };
            next.push(circuit.between(surely_occupied, possibly_occupied));
            next.extend(place.untouched.map(|untouched| circuit.all([state[untouched], is_left_alone])));
            for (stored, posted) in place.stored_facts.clone().zip(place.posted_facts.clone()) {
                next.push(circuit.any_pair([(actions[posted], TRUE), (state[stored], is_left_alone)]));
            }
        }
        next.extend(self.orders.iter().flat_map(|order| order.after(circuit, &self.places, state, actions)));
        next
    }

    fn changes_keys(&self, circuit: &mut Circuit, _: &[Bit], commit: &Commit) -> Bit {
        let places = self.places.list.iter().filter(|place| place.holds_keys);
        circuit.any(places.flat_map(|place| [commit.actions[place.posts], commit.actions[place.deletes]]))
    }

    fn held_keys(&self, circuit: &mut Circuit, state: &[Bit]) -> Vec<Bit> {
        let keys = Keys::new(circuit, &self.places, state);
        let has_unknown = circuit.any(keys.unknown.iter().copied());
        let members = keys.members_in(circuit, 0..self.places.list.len());
        // An unknown key may be any member's, or none's.
        let mut held: Vec<Bit> = members.into_iter().map(|(_, known)| circuit.any([known, has_unknown])).collect();
        held.push(has_unknown);
        held
    }

    fn fewer_sign(
        &self,
        circuit: &mut Circuit,
        count: usize,
        state: &[Bit],
        commit: &Commit,
        verdict: &Verdict,
    ) -> Bit {
        let keys = Keys::new(circuit, &self.places, state);
        let [surely_enough, _] = keys.at_least(circuit, count, 0..self.places.list.len(), &self.signatures(commit));
        let mut enough = vec![surely_enough];
        for (meaning, truth) in self.meanings.iter().zip(&verdict.truths) {
            if matches!(meaning, Meaning::Signed(Some(counted), _) if *counted >= count) {
                enough.push(*truth);
            }
        }
        !circuit.any(enough)
    }

    fn joined_by_all_but(&self, circuit: &mut Circuit, commit: &Commit, absent: &[Bit]) -> Vec<Bit> {
        let mut signers: Vec<Bit> = absent.iter().map(|absent| !*absent).collect();
        let everyone_signs = circuit.all(signers.iter().copied());
        for kind in 0..3 {
            for (place, signed) in self.places.list.iter().zip(self.signers_by_place(commit, kind)) {
                // An unknown key may be one of the absent. A key that is being posted may not be in the state at all.
                let surely = if kind < 2 { circuit.any([*signed, everyone_signs]) } else { *signed };
                signers.push(if place.holds_keys { circuit.between(surely, TRUE) } else { FALSE });
            }
        }
        signers
    }

    fn with_former_keys(&self, state: &[Bit]) -> Vec<Bit> {
        let mut former = state.to_vec();
        for (path, key) in &self.slice.focus.former_keys {
            let slot = &self.places.list[self.places.of_path(path.as_str())];
            former[slot.occupied] = Bit::Known(key.is_some());
            if let Some(untouched) = slot.untouched {
                former[untouched] = FALSE;
            }
        }
        former
    }
}
