//! Each step that the real checker accepts is a step of the proof model.
//!
//! A real history is followed commit by commit. The model is told everything that the real commit settles: its
//! actions, its signers, the truth of each atom, and the values and totals that it leaves. The solver must find that possible.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::ProofModel;
use crate::adversary::{Dice, describe, everyone, keys_in};
use crate::analysis::goal::{Deed, Goal};
use crate::analysis::model::counters::{Counter, Past};
use crate::analysis::model::{Baseline, Focus, Model, Slice};
use crate::analysis::solver::{Bit, Budget, Circuit, Stop};
use crate::eval::truth::CommitInState;
use crate::{Change, Contract, Predicate, Signers, Version};

/// A real contract, and the state of the model that stands for it.
struct Pair {
    real: Contract,
    model: ProofModel,
    bits: Vec<bool>,
    written: BTreeSet<String>,
    /// The model's counters, with every amount that the real history has added to each.
    counters: Vec<Counter>,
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
        let counters = model.monitors.counters.clone();
        Self { real, bits: model.start().to_vec(), model, counters, written: BTreeSet::new(), budget }
    }

    /// That `state` has the bits of the real contract's values, totals and time. The bits that only say what may or may
    /// not be in a tally are left out.
    fn is_real(&self, state: &[Bit]) -> Vec<Bit> {
        let quantities = &self.model.quantities;
        let time = self.real.time();
        let in_window = |counter: &Counter| {
            let Some(window) = counter.window else { return counter.clone() };
            let amounts = counter.past.amounts.iter().filter(|(arrived, _)| time - arrived < window);
            let past = Past { total: amounts.map(|(_, amount)| i128::from(*amount)).sum(), amounts: Vec::new() };
            Counter { past, ..counter.clone() }
        };
        let counters: Vec<Counter> = self.counters.iter().map(in_window).collect();
        let mut bits = vec![None; self.model.monitors.start.len()];
        bits.extend(quantities.bits_of(self.real.state(), &counters, time).into_iter().map(Some));
        for slot in quantities.places.list.iter().filter(|place| self.written.contains(&place.path)) {
            if let Some(untouched) = slot.untouched {
                bits[untouched] = Some(false);
            }
        }
        let signs = quantities.tallies.iter().map(|tally| tally.may_have_negative);
        for bit in signs.chain(quantities.nestings.iter().map(|nesting| nesting.bit)) {
            bits[bit] = None;
        }
        state.iter().zip(bits).filter_map(|(bit, value)| Some(bit.is(value?))).collect()
    }

    /// Whether the model can follow the real contract to its present time.
    fn catch_up(&mut self) -> bool {
        let mut circuit = Circuit::new(&self.budget);
        let later = self.model.after_any_wait(&mut circuit, &Bit::constants(&self.bits));
        let can_follow = circuit.solve(&[self.is_real(&later.state), vec![later.is_possible]].concat()).unwrap();
        self.bits = circuit.values(&later.state);
        can_follow
    }

    fn count(&mut self, commit: CommitInState<'_>) {
        let atoms = &self.model.monitors.atoms;
        for Counter { label, summed, past, .. } in &mut self.counters {
            if label.iter().all(|(atom, wanted)| atoms[*atom].holds(commit, "") == *wanted) {
                let posted =
                    |path: &crate::Pattern| commit.change.posted(path.as_str()).and_then(|value| value.as_i64());
                let amount = summed.as_ref().map_or(Some(1), posted).unwrap_or(0);
                past.total += i128::from(amount);
                past.amounts.push((commit.time, amount));
            }
        }
    }

    /// Whether the real checker accepts the commit, and `None` if the model cannot follow.
    fn step(&mut self, change: &Change, signers: &Signers) -> Option<bool> {
        let before = self.real.clone();
        let real_commit = CommitInState::new(before.state(), change, signers, before.time());
        let is_accepted = self.real.commit(change, signers).is_ok();
        if is_accepted {
            self.written.extend(change.paths().map(ToString::to_string));
            self.count(real_commit);
        }

        let model = &self.model;
        let mut circuit = Circuit::new(&self.budget);
        let state = Bit::constants(&self.bits);
        let members = model.slice.baseline.members.iter().map(|member| Bit::Known(signers.contains(&member.key)));
        let mut commit = model.any_commit(&mut circuit, members.collect(), &|_| true);
        let actions = Bit::constants(&model.bits_of_change(change));
        commit.actions[..actions.len()].copy_from_slice(&actions);
        let verdict = model.judge(&mut circuit, &state, &commit).unwrap();
        let atoms =
            model.monitors.atoms.iter().zip(&verdict.truths).filter(|(atom, _)| atom.tallies().next().is_none());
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
        facts.extend(self.is_real(&next));
        facts.extend([verdict.accepted, model.is_possible(&mut circuit, &next)]);
        let can_follow = circuit.solve(&facts).unwrap();
        self.bits = circuit.values(&next);
        can_follow.then_some(true)
    }
}

/// Follows random histories, and gives the names of the predicates that the models had.
fn follow(version: Version, seeds: u64) -> BTreeSet<String> {
    let mut accepted = 0;
    let mut refused = 0;
    let mut predicates = BTreeSet::new();
    for seed in 0..seeds {
        let mut dice = Dice::new(seed, &[], version);
        let mut pair = Pair::new(&mut dice);
        let start = describe(&pair.real);
        predicates.extend(pair.model.monitors.atoms.iter().map(|atom| atom.name().to_owned()));
        for _ in 0..25 {
            dice.wait(&mut pair.real);
            assert!(pair.catch_up(), "seed {seed}: the model cannot follow a wait from\n{start}");
            let change = dice.change(&pair.real);
            match pair.step(&change, &dice.signers(&everyone())) {
                Some(true) => accepted += 1,
                Some(false) => refused += 1,
                None => panic!("seed {seed}: the model cannot follow {:?} from\n{start}", change.actions()),
            }
        }
    }
    assert!(accepted > 7 * seeds && refused > 5 * seeds, "{accepted} accepted, {refused} refused");
    predicates
}

#[test]
fn each_real_step_is_a_step_of_the_model() {
    let predicates = follow(Version::One, 600);
    // There are 25 kinds of predicate, and the adversary has two named actions.
    assert_eq!(predicates.len(), 27, "{predicates:?}");
}

#[test]
fn in_version_2_each_real_step_and_each_wait_is_one_of_the_model() {
    let predicates = follow(Version::Two, 1000);
    // Version 2 adds `sets_from`, `modifies_only`, `before` and `after`.
    assert_eq!(predicates.len(), 31, "{predicates:?}");
}
