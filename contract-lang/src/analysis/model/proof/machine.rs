//! What a commit may do in the proof model.

use std::collections::BTreeSet;

use super::axioms::Signal;
use super::estimate::{Bounds, Estimate, UNKNOWN, all_of, having};
use super::facts::bits_of_value;
use super::keys::{Keys, Signatures};
use super::layout::{Meaning, ProofModel};
use super::places::IDLE_NAME;
use super::quantities::{Case, Quantity};
use crate::analysis::model::machine::{Commit, KeyAccess, Later, Model, Verdict};
use crate::analysis::model::monitors::Monitors;
use crate::analysis::model::slice::Slice;
use crate::analysis::solver::{Bit, Circuit, FALSE, TRUE};

impl ProofModel {
    /// Whether `state` keeps to the axioms. The bits of every real state do.
    pub fn is_possible(&self, circuit: &mut Circuit, state: &[Bit]) -> Bit {
        self.axioms.hold_of_state(circuit, state)
    }

    /// Whether `commit` deletes only what is there, and posts nothing at a path that it deletes.
    pub(super) fn deletes_rightly(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Bit {
        let mut faults = Vec::new();
        for place in &self.places().list {
            let deletes = commit.actions[place.deletes];
            faults.push((deletes, !state[place.occupied]));
            if !place.is_rest {
                faults.push((deletes, commit.actions[place.posts]));
            }
        }
        !circuit.any_pair(faults)
    }

    /// The signer bits of one of the three kinds that each place has, in the order that [`ProofModel`] gives.
    fn signers_by_place<'a>(&self, commit: &'a Commit, kind: usize) -> &'a [Bit] {
        let count = self.places().list.len();
        &commit.signers[self.slice.member_count() + 1 + kind * count..][..count]
    }

    pub(super) fn signatures<'a>(&self, commit: &'a Commit) -> Signatures<'a> {
        Signatures {
            members: &commit.signers[..self.slice.member_count()],
            some_unknown: self.signers_by_place(commit, 0),
            all_unknown: self.signers_by_place(commit, 1),
        }
    }

    /// Whether surely, and whether possibly, an atom holds that tests no value. The two differ only for a count of
    /// unknown keys.
    pub(super) fn bounds_on_truth(
        &self,
        circuit: &mut Circuit,
        meaning: &Meaning,
        state: &[Bit],
        commit: &Commit,
        keys: &Keys<'_>,
    ) -> Bounds {
        let places = &self.places().list;
        let actions = &commit.actions;
        let exact = match meaning {
            Meaning::Signed(Some(count), range) => {
                return keys.at_least(circuit, *count, range.clone(), &self.signatures(commit));
            }
            Meaning::Signed(None, range) => keys.all_sign(circuit, range.clone(), &self.signatures(commit)),
            Meaning::Modifies(range) => circuit
                .any(places[range.clone()].iter().flat_map(|place| [actions[place.posts], actions[place.deletes]])),
            Meaning::Avoids(outside) => circuit.all(
                outside.iter().flat_map(|place| [!actions[places[*place].posts], !actions[places[*place].deletes]]),
            ),
            Meaning::Posts(range) => circuit.any(places[range.clone()].iter().map(|place| actions[place.posts])),
            Meaning::Deletes => circuit.any(places.iter().map(|place| actions[place.deletes])),
            Meaning::PostsOwnKey(slot) => {
                circuit.all([actions[places[*slot].posts], self.signers_by_place(commit, 2)[*slot]])
            }
            Meaning::Word(bit) => actions[*bit],
            Meaning::Exists(range) => circuit.any(places[range.clone()].iter().map(|place| state[place.occupied])),
            Meaning::Checks(_) => return UNKNOWN,
        };
        [exact; 2]
    }

    /// The bounds on an atom that tests values. `earlier` has those of the atoms before it, which labels are made of.
    pub(super) fn bounds_on_checks(
        &self,
        circuit: &mut Circuit,
        checks: &[(Vec<Case>, bool)],
        estimate: &Estimate,
        earlier: &[Bounds],
    ) -> Bounds {
        let mut wanted = Vec::new();
        for (cases, truth) in checks {
            // The cases leave none out, so a check surely has a truth value if it has that in each case that can apply.
            let mut may_be_true = Vec::new();
            let mut may_be_false = Vec::new();
            for Case { counted, signal } in cases {
                let conditions: Vec<Bounds> = counted
                    .iter()
                    .map(|(counter, is)| having(self.bounds_on_counting(circuit, *counter, estimate, earlier), *is))
                    .collect();
                let [_, may_apply] = all_of(circuit, &conditions);
                let [surely, possibly] = estimate.of(*signal);
                may_be_true.push((may_apply, possibly));
                may_be_false.push((may_apply, !surely));
            }
            wanted.push(having([!circuit.any_pair(may_be_false), circuit.any_pair(may_be_true)], *truth));
        }
        all_of(circuit, &wanted)
    }

    /// The bounds on the commit's meeting the label of a counter, and having an amount for it.
    fn bounds_on_counting(
        &self,
        circuit: &mut Circuit,
        counter: usize,
        estimate: &Estimate,
        atoms: &[Bounds],
    ) -> Bounds {
        let label = self.monitors.counters[counter].label.iter().map(|(atom, wanted)| having(atoms[*atom], *wanted));
        let has_amount = estimate.of(self.quantities.tallies[counter].has_amount(&self.places().list));
        all_of(circuit, &label.chain([has_amount]).collect::<Vec<_>>())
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
            let places = self.places().list.iter();
            signers.extend(places.map(|place| if place.holds_keys { circuit.free_and_likely() } else { FALSE }));
        }
        // A commit that does much breaks many guesses about an invariant at once, which saves calls of the solver.
        let mut actions = Vec::new();
        for place in &self.places().list {
            if place.path.contains(IDLE_NAME) || (place.holds_keys && !may_change(&place.path)) {
                actions.resize(place.posted_facts.end, FALSE);
            } else {
                actions.extend([circuit.free_and_likely(), circuit.free()]);
                actions.extend(circuit.free_bits(place.posted_facts.len()));
            }
        }
        actions.extend(circuit.free_bits(self.words.len() + self.quantities.comparisons.len()));
        Commit { actions, signers }
    }

    fn after_any_wait(&self, circuit: &mut Circuit, state: &[Bit]) -> Later {
        if !self.slice.depends_on_time() {
            return Later::at_once(state);
        }
        let state = self.quantities.after_wait(circuit, state);
        Later { is_possible: self.is_possible(circuit, &state), state, wait: Vec::new() }
    }

    fn truths(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Vec<Bit> {
        let keys = Keys::new(circuit, self.places(), state);
        let mut truths = Vec::new();
        for meaning in &self.meanings {
            if let Meaning::Checks(_) = meaning {
                truths.push([FALSE; 2]);
                continue;
            }
            let [surely, possibly] = self.bounds_on_truth(circuit, meaning, state, commit, &keys);
            truths.push([circuit.between(surely, possibly); 2]);
        }
        // The real truths satisfy these axioms, so adding what they imply changes nothing for a real commit.
        let chosen = truths.clone();
        for (stronger, weaker) in &self.weaker_counts {
            truths[*weaker] = [circuit.any([truths[*weaker][0], chosen[*stronger][0]]); 2];
        }
        // Checks come last, since a tally depends on the atoms of its label. With exact inputs, either bound is exact.
        let estimate = Estimate::exact(state, &commit.actions);
        for (atom, meaning) in self.meanings.iter().enumerate() {
            if let Meaning::Checks(checks) = meaning {
                let [_, holds] = self.bounds_on_checks(circuit, checks, &estimate, &truths);
                truths[atom] = [holds; 2];
            }
        }
        truths.into_iter().map(|[truth, _]| truth).collect()
    }

    fn is_well_formed(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Bit {
        let deletes_rightly = self.deletes_rightly(circuit, state, commit);
        let keeps_to_axioms = self.axioms.hold_of_commit(circuit, state, &commit.actions);
        circuit.all([deletes_rightly, keeps_to_axioms])
    }

    fn values_after(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit, truths: &[Bit]) -> Vec<Bit> {
        let mut counted = Vec::new();
        for (counter, tally) in self.monitors.counters.iter().zip(&self.quantities.tallies) {
            let is_met = counter.is_met(circuit, truths);
            counted.push(circuit.all([is_met, tally.has_amount(&self.places().list).read(state, &commit.actions)]));
        }
        self.quantities.after_commit(circuit, state, &commit.actions, &counted)
    }

    fn changes_keys(&self, circuit: &mut Circuit, _: &[Bit], commit: &Commit) -> Bit {
        let places = self.places().list.iter().filter(|place| place.holds_keys);
        circuit.any(places.flat_map(|place| [commit.actions[place.posts], commit.actions[place.deletes]]))
    }

    fn held_keys(&self, circuit: &mut Circuit, state: &[Bit]) -> Vec<Bit> {
        let keys = Keys::new(circuit, self.places(), state);
        let has_unknown = circuit.any(keys.unknown.iter().copied());
        let members = keys.members_in(circuit, 0..self.places().list.len());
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
        let keys = Keys::new(circuit, self.places(), state);
        let [surely_enough, _] = keys.at_least(circuit, count, 0..self.places().list.len(), &self.signatures(commit));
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
            for (place, signed) in self.places().list.iter().zip(self.signers_by_place(commit, kind)) {
                // An unknown key may be one of the absent. A key that is being posted may not be in the state at all.
                let surely = if kind < 2 { circuit.any([*signed, everyone_signs]) } else { *signed };
                signers.push(if place.holds_keys { circuit.between(surely, TRUE) } else { FALSE });
            }
        }
        signers
    }

    fn with_former_keys(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> (Vec<Bit>, Commit) {
        let mut former = state.to_vec();
        let mut commit = commit.clone();
        let mut changed = BTreeSet::new();
        for (path, key) in &self.slice.focus.former_keys {
            let place = self.places().of_path(path.as_str());
            let slot = &self.places().list[place];
            let key = key.as_deref().map(Into::into);
            changed.insert(Quantity::Stored(place));
            former[slot.occupied] = Bit::Known(key.is_some());
            former.splice(slot.stored_facts.clone(), bits_of_value(&slot.facts, key.as_ref()).map(Bit::Known));
            if let Some(untouched) = slot.untouched {
                former[untouched] = FALSE;
            }
        }
        // Nothing is known of how a former key compares with other values.
        for ((_, left, right), signal) in &self.quantities.relations {
            match signal {
                _ if !changed.contains(left) && !changed.contains(right) => {}
                Signal::State(bit) => former[*bit] = circuit.free(),
                Signal::Action(bit) => commit.actions[*bit] = circuit.free(),
                Signal::Always => {}
            }
        }
        (former, commit)
    }
}
