//! What a commit does in the sample model.

use super::layout::{Holders, Meaning, Numbers, SampleModel};
use crate::analysis::model::machine::{Commit, KeyAccess, Model, Verdict};
use crate::analysis::model::monitors::Monitors;
use crate::analysis::model::slice::Slice;
use crate::analysis::solver::{Bit, Circuit, FALSE, TRUE};
use crate::{Comparison, Type};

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
        signers.extend(circuit.free_bits(self.world.keys.len() - signers.len()));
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

    fn truths(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Vec<Bit> {
        let truth = |meaning: &Meaning| match meaning {
            Meaning::Signed(count, holders) => signed(circuit, *count, holders, state, &commit.signers),
            Meaning::AnyAction(bits) => circuit.any(bits.iter().map(|bit| commit.actions[*bit])),
            Meaning::PostsOwnKey(posts) => {
                circuit.any_pair(posts.iter().map(|(bit, key)| (commit.actions[*bit], commit.signers[*key])))
            }
            Meaning::AnyHeld(bits) => circuit.any(bits.iter().map(|bit| state[*bit])),
            Meaning::Compares(comparison, left, right) => compare(circuit, *comparison, left, right, state),
        };
        self.meanings.iter().map(truth).collect()
    }

    fn is_well_formed(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Bit {
        let mut deletes_of_nothing = Vec::new();
        for bits in &self.bits {
            let is_held = circuit.any(state[bits.holds.clone()].iter().copied());
            deletes_of_nothing.push((commit.actions[bits.deletes], !is_held));
        }
        !circuit.any_pair(deletes_of_nothing)
    }

    fn values_after(&self, circuit: &mut Circuit, state: &[Bit], commit: &Commit) -> Vec<Bit> {
        let mut next = Vec::new();
        for bits in &self.bits {
            let is_written = circuit.any(commit.actions[bits.posts.start..=bits.deletes].iter().copied());
            for (holds, posts) in bits.holds.clone().zip(bits.posts.clone()) {
                next.push(circuit.any_pair([(commit.actions[posts], TRUE), (state[holds], !is_written)]));
            }
        }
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

    fn with_former_keys(&self, state: &[Bit]) -> Vec<Bit> {
        let mut former = state.to_vec();
        for (path, key) in &self.slice.focus.former_keys {
            for (cell, bits) in self.cells_under(path.as_str()) {
                for (value, bit) in cell.values.iter().zip(bits.holds.clone()) {
                    former[bit] = Bit::Known(value.as_str() == key.as_deref());
                }
            }
        }
        former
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

fn compare(circuit: &mut Circuit, comparison: Comparison, left: &Numbers, right: &Numbers, state: &[Bit]) -> Bit {
    match comparison {
        Comparison::Gt => exceeds(circuit, left, right, 1, state),
        Comparison::Gte => exceeds(circuit, left, right, 0, state),
        Comparison::Lt => exceeds(circuit, right, left, 1, state),
        Comparison::Lte => exceeds(circuit, right, left, 0, state),
        Comparison::Eq => {
            let both_ways = [exceeds(circuit, left, right, 0, state), exceeds(circuit, right, left, 0, state)];
            circuit.all(both_ways)
        }
    }
}

/// Whether the number in `high` exceeds that in `low` by `margin` or more.
fn exceeds(circuit: &mut Circuit, high: &Numbers, low: &Numbers, margin: i64, state: &[Bit]) -> Bit {
    let mut lows = low.iter().peekable();
    let mut is_low_enough = FALSE;
    let mut cases = Vec::new();
    for (number, bit) in high {
        while let Some((_, low_bit)) = lows.next_if(|(low_number, _)| low_number + margin <= *number) {
            is_low_enough = circuit.any([is_low_enough, state[*low_bit]]);
        }
        cases.push((state[*bit], is_low_enough));
    }
    circuit.any_pair(cases)
}
