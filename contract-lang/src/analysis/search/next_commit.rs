//! Who can do something with the very next commit, and who can stop it.
//!
//! Each set of members that is said to be able has had a commit accepted by the real checker. Each that is said to be
//! unable is proved so. Where the two models leave a gap between them, there is no answer.

use std::rc::Rc;

use super::examples::succeeds;
use super::replay::Replay;
use crate::analysis::model::{Attempt, Commit, Later, Model, ProofModel, SampleModel, Slice, some_members_in_order};
use crate::analysis::solver::{Bit, Budget, Circuit, Exhausted};

/// When the next commit is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    AtOnce,
    /// At whatever time suits its signers.
    AnyTime,
}

/// The answers for one deed. Members are known by their places in the baseline.
#[derive(Clone)]
pub struct Rights {
    /// A smallest set of members who can do it; `None` if nobody can.
    pub coalition: Option<Vec<usize>>,
    /// A commit that does it: signed by that set, or if nobody can, by everyone.
    pub attempt: Option<Attempt>,
    /// The contract as it stands at the time of that commit, with names for the keys in that commit.
    pub start: Replay,
    /// The members without any one of whom it cannot be done.
    pub essential: Vec<usize>,
    /// A smallest set who can stop it by not signing; `None` if nobody can. It is empty if nobody can do it.
    pub blockers: Option<Vec<usize>>,
}

/// The next commit in one model. In each class of members, its signers are the first.
struct Trial {
    circuit: Circuit,
    later: Later,
    commit: Commit,
    members: Vec<Bit>,
    /// The commit is accepted and does the deed.
    succeeds: Bit,
}

impl Trial {
    fn new(model: &dyn Model, when: When, budget: &Budget) -> Result<Self, Exhausted> {
        let mut circuit = Circuit::new(budget);
        let members = some_members_in_order(&mut circuit, model.slice());
        let commit = model.any_commit(&mut circuit, members.clone(), &|_| true);
        let start = Bit::constants(model.start());
        let later = match when {
            When::AtOnce => Later::at_once(&start),
            When::AnyTime => model.after_any_wait(&mut circuit, &start),
        };
        circuit.require(later.is_possible);
        let succeeds = succeeds(model, &mut circuit, &later.state, &commit)?;
        Ok(Self { circuit, later, commit, members, succeeds })
    }

    /// The assumption that it succeeds without `absent`, who must be the last of their classes.
    fn without(&self, absent: &[usize]) -> Vec<Bit> {
        absent.iter().map(|member| !self.members[*member]).chain([self.succeeds]).collect()
    }
}

/// Some members, and their commit, which the real checker accepts `there`.
struct Success {
    coalition: Vec<usize>,
    attempt: Attempt,
    there: Replay,
}

struct Inquiry<'a> {
    model: &'a SampleModel,
    sample: Trial,
    proof: Trial,
    start: Replay,
}

/// The rights to do the deed of `slice`.
pub fn rights(slice: &Rc<Slice>, when: When, budget: &Budget) -> Result<Rights, Exhausted> {
    let model = SampleModel::new(slice, budget)?;
    let mut inquiry = Inquiry {
        model: &model,
        sample: Trial::new(&model, when, budget)?,
        proof: Trial::new(&ProofModel::new(slice, budget)?, when, budget)?,
        start: Replay::new(&slice.baseline, budget),
    };
    let Some(Success { coalition, attempt, there }) = inquiry.smallest_coalition_without(&[])? else {
        let attempt = refused_attempt(&model, budget)?;
        let start = inquiry.start.naming(model.keys(), &attempt);
        return Ok(Rights { coalition: None, attempt, start, essential: Vec::new(), blockers: Some(Vec::new()) });
    };
    let as_many_sign = inquiry.proof.circuit.at_least(coalition.len(), &inquiry.proof.members);
    if inquiry.proof.circuit.solve(&[inquiry.proof.succeeds, !as_many_sign])? {
        return Err(Exhausted);
    }

    let mut essential = Vec::new();
    for class in slice.classes.of_members.iter().filter(|class| class.iter().all(|member| coalition.contains(member))) {
        if inquiry.smallest_coalition_without(&class[class.len() - 1..])?.is_none() {
            essential.extend(class);
        }
    }
    essential.sort_unstable();
    let blockers = match essential.first() {
        _ if coalition.is_empty() => None,
        Some(one) => Some(vec![*one]),
        None => Some(inquiry.smallest_block(coalition.clone())?),
    };
    let start = there.naming(model.keys(), [&attempt]);
    Ok(Rights { coalition: Some(coalition), attempt: Some(attempt), start, essential, blockers })
}

impl Inquiry<'_> {
    /// Few members who can do the deed without `absent`, and their commit. It is `None` if that is proved impossible.
    fn smallest_coalition_without(&mut self, absent: &[usize]) -> Result<Option<Success>, Exhausted> {
        let mut assumed = self.sample.without(absent);
        let Trial { circuit, later, commit, members, .. } = &mut self.sample;
        if !circuit.solve(&assumed)? {
            let is_settled = !self.proof.circuit.solve(&self.proof.without(absent))?;
            return if is_settled { Ok(None) } else { Err(Exhausted) };
        }
        circuit.minimise(&mut assumed, members)?;
        // The members are settled now, so tidying need not try to drop each of them.
        assumed.extend(members.iter().map(|member| member.is(circuit.value(*member))));
        let settled_members = Bit::constants(&circuit.values(members));
        let to_tidy = commit.signed_by([&settled_members[..], &commit.signers[members.len()..]].concat());
        circuit.prune(&mut assumed, &later.wait)?;
        self.model.tidy(circuit, assumed, &[&to_tidy])?;
        let attempt = self.model.attempt(circuit, commit);
        let time = self.model.time_after(circuit, later, self.start.contract.time());
        let there = self.start.clone().waits_until(time).ok_or(Exhausted)?;
        if !there.would_do(&self.model.slice().focus.deed, &attempt, &self.model.monitors().names) {
            return Err(Exhausted);
        }
        Ok(Some(Success { coalition: circuit.true_among(members), attempt, there }))
    }

    /// The smallest set that meets every coalition. It is guessed to meet those that are known, and each wrong guess
    /// brings one more to light.
    fn smallest_block(&mut self, mut coalition: Vec<usize>) -> Result<Vec<usize>, Exhausted> {
        let mut guesses = Circuit::new(&self.sample.circuit.budget);
        let willing = some_members_in_order(&mut guesses, self.model.slice());
        let abstains: Vec<Bit> = willing.into_iter().map(|willing| !willing).collect();
        loop {
            guesses.require_any(coalition.iter().map(|member| abstains[*member]));
            if !guesses.solve(&[])? {
                return Err(Exhausted);
            }
            guesses.minimise(&mut Vec::new(), &abstains)?;
            let block = guesses.true_among(&abstains);
            match self.smallest_coalition_without(&block)? {
                Some(another) => coalition = another.coalition,
                None => return Ok(block),
            }
        }
    }
}

/// A simple commit that does the deed and that every member signs, whatever the rules say of it.
fn refused_attempt(model: &SampleModel, budget: &Budget) -> Result<Option<Attempt>, Exhausted> {
    let mut circuit = Circuit::new(budget);
    let state = Bit::constants(model.start());
    let commit = model.any_commit(&mut circuit, vec![Bit::Known(true); model.slice().member_count()], &|_| true);
    let verdict = model.judge(&mut circuit, &state, &commit)?;
    let assumed = vec![verdict.well_formed, model.does_deed(&mut circuit, &state, &commit, &verdict)];
    if !circuit.solve(&assumed)? {
        return Ok(None);
    }
    model.tidy(&mut circuit, assumed, &[&commit])?;
    Ok(Some(model.attempt(&circuit, &commit)))
}
