//! What a commit does in the sample model.

use super::layout::{Holders, Meaning, SampleModel, Test};
use crate::Type;
use crate::analysis::model::machine::{Commit, KeyAccess, Later, Model, Verdict};
use crate::analysis::model::monitors::Monitors;
use crate::analysis::model::slice::Slice;
use crate::analysis::solver::{Bit, Circuit, FALSE, TRUE};

impl Model for SampleModel {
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
        for stranger in &self.world.keys[signers.len()..] {
            // A scenario cannot sign with a key that a rule spells out and that has no name.
            signers.push(if stranger.name == stranger.key { FALSE } else { circuit.free() });
        }
        let mut actions = Vec::new();
        for cell in &self.world.cells {
            let choices = cell.values.len() + 1;
            if cell.is_writable && (cell.path.kind() != Type::Id || may_change(cell.path.as_str())) {
                let bits = circuit.free_bits(choices);
                circuit.require_at_most_one(&bits);
                actions.extend(bits);
            } else {
                actions.resize(actions.len() + choices, FALSE);
            }
        }
        for word in self.words.keys() {
            actions.push(if self.slice.vocabulary.has_word(word) { circuit.free() } else { FALSE });
        }
        Commit { actions, signers }
    }

    fn after_any_wait(&self, circuit: &mut Circuit, state: &[Bit]) -> Later {
        let wait = circuit.free_bits(self.timeline.choices());
        Later { state: self.after_wait(circuit, state, &wait), wait, is_possible: TRUE }
    }

    fn truths(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Vec<Bit> {
        let mut truths = Vec::new();
        for meaning in &self.meanings {
            let truth = match meaning {
                Meaning::Signed(count, holders) => signed(circuit, *count, holders, state, &commit.signers),
                Meaning::AnyAction(bits) => circuit.any(bits.iter().map(|bit| commit.actions[*bit])),
                Meaning::NoAction(bits) => circuit.all(bits.iter().map(|bit| !commit.actions[*bit])),
                Meaning::PostsOwnKey(posts) => {
                    circuit.any_pair(posts.iter().map(|(bit, key)| (commit.actions[*bit], commit.signers[*key])))
                }
                Meaning::AnyHeld(bits) => circuit.any(bits.iter().map(|bit| state[*bit])),
                Meaning::Checks(tests) => {
                    let passes =
                        |(test, wanted): &(Test, bool)| self.passes(circuit, test, state, commit, &truths).is(*wanted);
                    let each_passes: Vec<Bit> = tests.iter().map(passes).collect();
                    circuit.all(each_passes)
                }
            };
            truths.push(truth);
        }
        truths
    }

    fn is_well_formed(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Bit {
        let mut deletes_of_nothing = Vec::new();
        for bits in &self.bits {
            let is_held = circuit.any(state[bits.holds.clone()].iter().copied());
            deletes_of_nothing.push((commit.actions[bits.deletes], !is_held));
        }
        !circuit.any_pair(deletes_of_nothing)
    }

    fn values_after(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit, truths: &[Bit]) -> Vec<Bit> {
        let mut next = Vec::new();
        for bits in &self.bits {
            let is_written = circuit.any(commit.actions[bits.posts.start..=bits.deletes].iter().copied());
            for (holds, posts) in bits.holds.clone().zip(bits.posts.clone()) {
                next.push(circuit.any_pair([(commit.actions[posts], TRUE), (state[holds], !is_written)]));
            }
        }
        for counter in 0..self.monitors.counters.len() {
            next.extend(self.total_with(circuit, counter, state, commit, truths));
        }
        next.extend(&state[self.timeline.bits.clone()]);
        next
    }

    fn changes_keys(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Bit {
        let mut changes = Vec::new();
        for (_, bits) in self.key_cells("/") {
            let posts = bits.posts.clone().zip(bits.holds.clone());
            changes.extend(posts.map(|(posts, holds)| (commit.actions[posts], !state[holds])));
            changes.push((commit.actions[bits.deletes], TRUE));
        }
        circuit.any_pair(changes)
    }

    fn held_keys(&self, circuit: &mut Circuit, state: &[Bit]) -> Vec<Bit> {
        let mut held = vec![FALSE; self.world.keys.len()];
        for (key, bits) in &self.all_holders {
            held[*key] = circuit.any(bits.iter().map(|bit| state[*bit]));
        }
        held
    }

    fn fewer_sign(&self, circuit: &mut Circuit, count: usize, state: &[Bit], commit: &Commit, _: &Verdict) -> Bit {
        !signed(circuit, Some(count), &self.all_holders, state, &commit.signers)
    }

    fn joined_by_all_but(&self, _: &mut Circuit, _: &Commit, absent: &[Bit]) -> Vec<Bit> {
        absent.iter().map(|absent| !*absent).collect()
    }

    fn with_former_keys(&self, _: &mut Circuit, state: &[Bit], commit: &Commit) -> (Vec<Bit>, Commit) {
        let mut former = state.to_vec();
        for (path, key) in &self.slice.focus.former_keys {
            for (cell, bits) in self.cells_under(path.as_str()) {
                for (value, bit) in cell.values.iter().zip(bits.holds.clone()) {
                    former[bit] = Bit::Known(value.as_str() == key.as_deref());
                }
            }
        }
        (former, commit.clone())
    }
}

impl SampleModel {
    /// The truth of `test`. `earlier` has that of the atoms before its own, which labels are made of.
    fn passes(&self, circuit: &mut Circuit, test: &Test, state: &[Bit], commit: &Commit, earlier: &[Bit]) -> Bit {
        match test {
            Test::Always => TRUE,
            Test::Any(signals) => circuit.any(signals.iter().map(|signal| signal.read(state, commit))),
            Test::Pairs(pairs) => {
                let mut cases = Vec::new();
                for (left, partners) in pairs {
                    let has_partner = circuit.any(partners.iter().map(|signal| signal.read(state, commit)));
                    cases.push((left.read(state, commit), has_partner));
                }
                circuit.any_pair(cases)
            }
            Test::AtMost(left, right) => {
                let [left, right] = [left, right].map(|number| self.digits(circuit, number, state, commit, earlier));
                circuit.is_at_most(&left, &right)
            }
        }
    }
}

/// Whether `count` of the keys that `holders` puts in `state` sign. With `None`, there must be some and all must sign.
fn signed(circuit: &mut Circuit, count: Option<usize>, holders: &Holders, state: &[Bit], signers: &[Bit]) -> Bit {
    let mut signatures = Vec::new();
    let mut absences = Vec::new();
    for (key, bits) in holders {
        let is_held = circuit.any(bits.iter().map(|bit| state[*bit]));
        signatures.push(circuit.all([is_held, signers[*key]]));
        absences.push((is_held, !signers[*key]));
    }
    let enough = circuit.at_least(count.unwrap_or(1), &signatures);
    let one_is_missing = if count.is_none() { circuit.any_pair(absences) } else { FALSE };
    circuit.all([enough, !one_is_missing])
}
