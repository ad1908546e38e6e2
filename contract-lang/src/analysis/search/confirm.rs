//! Checking that an example shows what its question asked.
//!
//! What it says can be done is run through the real checker. What it says cannot be done is proved afresh, for the
//! contract at which the real checker arrived. So nothing rests on the sample model.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::examples::{Example, succeeds};
use super::question::{Question, Target};
use crate::analysis::goal::Deed;
use crate::analysis::model::{
    Attempt, Baseline, Focus, FormerKeys, Later, Model, ProofModel, Slice, some_members_in_order,
};
use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted, FALSE};
use crate::{Action, Change, Contract, Signers};

/// `names` are those that the example may have used for a variable.
pub fn is_confirmed(example: &Example, question: &Question, names: &[String], budget: &Budget) -> bool {
    let there = &example.there;
    let deed = &question.focus.deed;
    let is_done = |shown: usize| there.would_do(deed, &example.shown[shown], names);
    let is_refused = |shown: usize| there.clone().refuses(&example.shown[shown]).is_some();
    let is_blocked = || is_impossible_without(&there.contract, deed, &example.blocking_keys(), budget) == Ok(true);
    match &question.target {
        Target::DoneWithFewer(count) => {
            let held = example.shown[0].signers.iter().filter(|key| there.contract.state().has_key(key));
            is_done(0) && held.count() < *count
        }
        Target::DoneByCoalition => is_done(0),
        Target::Refused { passed, refusing, .. } => there.change_of(&example.shown[0]).is_some_and(|change| {
            let refuses = |rule: &usize| there.contract.rule_refuses(*rule, &change, &example.shown[0].signers);
            there.contract.admit(&change).is_ok() && refusing.iter().any(refuses) && !passed.iter().any(refuses)
        }),
        Target::BetterUnsigned(_) => is_refused(0) && is_done(1),
        Target::NewKeysAlone { refused_by_old_rules } => {
            let Some(change) = there.change_of(&example.shown[1]) else { return false };
            let passed = |old_rules: usize| {
                let rules: Vec<usize> = (0..old_rules).collect();
                passed_before(&there.contract, &rules, &question.focus.former_keys, &change, &example.shown[1])
            };
            is_refused(0) && is_done(1) && !refused_by_old_rules.is_some_and(passed)
        }
        Target::Deadlock => is_blocked(),
        Target::Veto(_) | Target::Essential | Target::LockOut => is_done(0) && is_blocked(),
        Target::Narrowed { kept, blockers } => {
            let before = &example.shown[0];
            let Some(change) = there.change_of(before) else { return false };
            passed_before(&there.contract, kept, &question.focus.former_keys, &change, before)
                && (*blockers == 0 || is_done(2))
                && is_refused_without(&there.contract, &change, &example.party_keys(), budget) == Ok(true)
        }
    }
}

fn passed_before(
    contract: &Contract,
    rules: &[usize],
    former_keys: &FormerKeys,
    change: &Change,
    attempt: &Attempt,
) -> bool {
    let put_back = former_keys.iter().map(|(path, key)| match key {
        Some(key) => Action::Post { path: path.clone(), value: key.as_str().into() },
        None => Action::Delete { path: path.clone() },
    });
    let former = Change::new(put_back.collect()).ok().map(|put_back| contract.with_values_of(&put_back));
    let former = former.as_ref().unwrap_or(contract);
    former.admit(change).is_ok() && !rules.iter().any(|rule| former.rule_refuses(*rule, change, &attempt.signers))
}

/// Whether it is proved that the next commit of `contract` cannot do `deed` unless one of `blockers` signs, however
/// long it waits.
pub fn is_impossible_without(
    contract: &Rc<Contract>,
    deed: &Deed,
    blockers: &Signers,
    budget: &Budget,
) -> Result<bool, Exhausted> {
    let baseline = Rc::new(Baseline::new(contract.clone(), &BTreeSet::new(), budget)?);
    is_ruled_out(&baseline, Focus::on(deed.clone()), None, blockers, budget)
}

/// Whether it is proved that `contract` refuses `change` at this time unless one of `blockers` signs.
fn is_refused_without(
    contract: &Rc<Contract>,
    change: &Change,
    blockers: &Signers,
    budget: &Budget,
) -> Result<bool, Exhausted> {
    let baseline = Rc::new(Baseline::new(contract.clone(), &BTreeSet::new(), budget)?);
    let focus = Focus { paths: change.paths().cloned().collect(), ..Focus::on_all(&baseline) };
    is_ruled_out(&baseline, focus, Some(change), blockers, budget)
}

fn is_ruled_out(
    baseline: &Rc<Baseline>,
    mut focus: Focus,
    change: Option<&Change>,
    blockers: &Signers,
    budget: &Budget,
) -> Result<bool, Exhausted> {
    focus.members = blockers.iter().filter_map(|key| baseline.member_with(key)).collect();
    let slice = Rc::new(Slice::new(baseline, focus, budget)?);
    let model = ProofModel::new(&slice, budget)?;
    let mut circuit = Circuit::new(budget);
    let mut members = some_members_in_order(&mut circuit, &slice);
    for blocker in &slice.focus.members {
        members[*blocker] = FALSE;
    }
    let mut commit = model.any_commit(&mut circuit, members, &|_| true);
    let start = Bit::constants(model.start());
    let later = match change {
        Some(change) => {
            let actions = Bit::constants(&model.bits_of_change(change));
            commit.actions[..actions.len()].copy_from_slice(&actions);
            Later::at_once(&start)
        }
        None => model.after_any_wait(&mut circuit, &start),
    };
    let works = succeeds(&model, &mut circuit, &later.state, &commit)?;
    Ok(!circuit.solve(&[later.is_possible, works])?)
}
