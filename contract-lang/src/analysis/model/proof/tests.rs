//! Each step that the real checker accepts is a step of the proof model.
//!
//! A real history is followed commit by commit. The model is told everything that the real commit settles: its
//! actions, its signers, the truth of each atom, and the values that it leaves. The solver must find that possible.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::ProofModel;
use crate::adversary::{Dice, describe, everyone, keys_in};
use crate::analysis::goal::{Deed, Goal};
use crate::analysis::model::{Baseline, Focus, Model, Slice};
use crate::analysis::solver::{Bit, Budget, Circuit, Stop};
use crate::eval::truth::CommitInState;
use crate::{Change, Contract, Predicate, Signers};

/// A real contract, and the state of the model that stands for it.
struct Pair {
    real: Contract,
    model: ProofModel,
    bits: Vec<bool>,
    written: BTreeSet<String>,
    budget: Budget,
}

impl Pair {
    fn new(dice: &mut Dice<'_>) -> Self {
        let real = dice.contract();
        let budget = Budget::new(1 << 40, &Stop::default());
        let baseline = Rc::new(Baseline::new(Rc::new(real.clone()), &BTreeSet::new(), &budget).unwrap());
        let goal = dice.pick(&[Goal::Roster, Goal::RULE, Goal::Doing(Predicate::Action("GO".into()))]);
        let focus = if dice.one_in(3) { Focus::on(Deed::from(&goal)) } else { Focus::on_all(&baseline) };
        let slice = Rc::new(Slice::new(&baseline, focus, &budget).unwrap());
        // The open names stand for any two that are not known. The adversary uses these and others.
        let unknown =
            ["p", "q", "sub", "old", "u", "v"].map(String::from).into_iter().filter(|name| !slice.names.contains(name));
        let open_names: Vec<String> = unknown.take(2).collect();
        let model = ProofModel::with_open_names(&slice, open_names.try_into().unwrap(), &budget).unwrap();
        Self { real, bits: model.start().to_vec(), model, written: BTreeSet::new(), budget }
    }

    /// The bits of the real contract's values.
    fn real_values(&self) -> Vec<bool> {
        let first_bit = self.model.monitors.start.len();
        let mut values = self.model.bits_of_values(self.real.state());
        for slot in self.model.places.list.iter().filter(|place| self.written.contains(&place.path)) {
            if let Some(untouched) = slot.untouched {
                values[untouched - first_bit] = false;
            }
        }
        values
    }

    /// Whether the real checker accepts the commit, and `None` if the model cannot follow.
    fn step(&mut self, change: &Change, signers: &Signers) -> Option<bool> {
        let before = self.real.clone();
        let real_commit = CommitInState::new(before.state(), change, signers, before.time());
        let is_accepted = self.real.commit(change, signers).is_ok();
        if is_accepted {
            self.written.extend(change.paths().map(ToString::to_string));
        }

        let model = &self.model;
        let mut circuit = Circuit::new(&self.budget);
        let state = Bit::constants(&self.bits);
        let members = model.slice.baseline.members.iter().map(|member| Bit::Known(signers.contains(&member.key)));
        let mut commit = model.any_commit(&mut circuit, members.collect(), &|_| true);
        commit.actions = Bit::constants(&model.bits_of_change(change));
        let verdict = model.judge(&mut circuit, &state, &commit).unwrap();
        let atoms = model.monitors.atoms.iter().zip(&verdict.truths);
        let mut facts: Vec<Bit> = atoms.map(|(atom, truth)| truth.is(atom.holds(real_commit, ""))).collect();
        facts.push(verdict.well_formed);
        let holders = keys_in(&before).intersection(signers).count();
        facts.push(model.fewer_sign(&mut circuit, holders + 1, &state, &commit, &verdict));
        if Deed::from(&Goal::Roster).is_done_by(&before, change, signers, &[]) {
            facts.push(model.changes_keys(&mut circuit, &state, &commit));
        }

        if !is_accepted {
            // A rule that really refuses, for a name that the model has, must refuse in the model too.
            for rule in &model.slice.rules {
                let running = &before.running()[*rule];
                let Err(name) = running.monitor.judge(running.rule.program(), real_commit) else { continue };
                if model.monitors.names.contains(&name)
                    || !running.rule.program().atoms.iter().any(crate::syntax::Atom::has_variable)
                {
                    facts.push(verdict.refuses[*rule]);
                }
            }
            return circuit.solve(&facts).unwrap().then_some(false);
        }
        let next = model.next(&mut circuit, &state, &commit, &verdict).unwrap();
        let next_values = &next[model.monitors.start.len()..];
        facts.extend(next_values.iter().zip(self.real_values()).map(|(bit, value)| bit.is(value)));
        facts.extend([verdict.accepted, model.is_possible(&mut circuit, &next)]);
        let can_follow = circuit.solve(&facts).unwrap();
        self.bits = circuit.values(&next);
        can_follow.then_some(true)
    }
}

#[test]
fn each_real_step_is_a_step_of_the_model() {
    let mut accepted = 0;
    let mut refused = 0;
    let mut predicates = BTreeSet::new();
    for seed in 0..600 {
        let mut dice = Dice::new(seed, &[]);
        let mut pair = Pair::new(&mut dice);
        let start = describe(&pair.real);
        predicates.extend(pair.model.monitors.atoms.iter().map(|atom| atom.name().to_owned()));
        for _ in 0..25 {
            let change = dice.change(&pair.real);
            match pair.step(&change, &dice.signers(&everyone())) {
                Some(true) => accepted += 1,
                Some(false) => refused += 1,
                None => panic!("seed {seed}: the model cannot follow {:?} from\n{start}", change.actions()),
            }
        }
    }
    assert!(accepted > 5000 && refused > 3000, "{accepted} accepted, {refused} refused");
    // There are 25 kinds of predicate, and the adversary has two named actions.
    assert_eq!(predicates.len(), 27, "{predicates:?}");
}
