//! Who can do something with the very next commit, and who can stop it.

use super::Goal;
use super::circuit::{Bit, Budget, Circuit, Exhausted, FALSE};
use super::invariant::Scope;
use super::model::{Input, Model, in_order};
use super::witness::Attempt;

/// The answers for one goal. Members are indices of the model's keys.
#[derive(Clone, Debug)]
pub struct Rights {
    /// A smallest set of members who can do it; `None` if nobody can.
    pub coalition: Option<Vec<usize>>,
    /// A commit that does it: signed by that set, or if nobody can, by everyone.
    pub attempt: Option<Attempt>,
    /// The members without any one of whom it cannot be done.
    pub essential: Vec<usize>,
    /// A smallest set who can stop it by not signing; `None` if nobody can. It is empty if nobody can do it.
    pub blockers: Option<Vec<usize>>,
}

struct Next<'a> {
    model: &'a Model,
    circuit: Circuit,
    input: Input,
    classes: Vec<Vec<usize>>,
    /// The commit is accepted and does the goal, and in each class its signers are the first.
    succeeds: Bit,
}

pub fn rights(model: &Model, goal: &Goal, budget: &Budget) -> Result<Rights, Exhausted> {
    let (mut circuit, state, classes) = (Circuit::new(budget), model.start(), model.classes_for(goal));
    let input = model.any_commit(&mut circuit, Scope::default());
    let (step, does) = (model.judge(&mut circuit, &state, &input)?, model.does(&mut circuit, goal, &state, &input));
    let ordered = in_order(&mut circuit, &classes, &input.signers);
    let succeeds = circuit.all([step.accepted, does, ordered]);
    let mut next = Next { model, circuit, input, classes, succeeds };

    let (mut assumed, signers) = (vec![succeeds], next.input.signers[..model.world.members].to_vec());
    if !next.circuit.solve(&assumed)? {
        let attempt = next.simplest([&signers[..], &[step.valid, does]].concat())?;
        return Ok(Rights { coalition: None, attempt, essential: Vec::new(), blockers: Some(Vec::new()) });
    }
    next.circuit.minimise(&mut assumed, &signers)?;
    let attempt = next.simplest(assumed)?;
    let coalition: Vec<usize> = (0..signers.len()).filter(|member| next.circuit.value(signers[*member])).collect();
    let mut essential = Vec::new();
    for class in next.classes.clone().into_iter().filter(|class| class.iter().all(|member| coalition.contains(member)))
    {
        if !next.possible_without(&class[class.len() - 1..])? {
            essential.extend(class);
        }
    }
    essential.sort_unstable();
    let blockers = match essential.first() {
        _ if coalition.is_empty() => None,
        Some(one) => Some(vec![*one]),
        None => Some(next.smallest_block()?),
    };
    Ok(Rights { coalition: Some(coalition), attempt, essential, blockers })
}

/// Whether the next commit can do `goal` with no signature by any of `blockers`.
pub fn possible_without(
    model: &Model,
    goal: &Goal,
    blockers: &crate::Signers,
    budget: &Budget,
) -> Result<bool, Exhausted> {
    let (mut circuit, state) = (Circuit::new(budget), model.start());
    let mut input = model.any_commit(&mut circuit, Scope::default());
    input
        .signers
        .iter_mut()
        .zip(&model.world.keys)
        .filter(|(_, key)| blockers.contains(&key.text))
        .for_each(|(signs, _)| *signs = FALSE);
    let works = [model.judge(&mut circuit, &state, &input)?.accepted, model.does(&mut circuit, goal, &state, &input)];
    circuit.solve(&works)
}

impl Next<'_> {
    fn simplest(&mut self, assumed: Vec<Bit>) -> Result<Option<Attempt>, Exhausted> {
        if !self.circuit.solve(&assumed)? {
            return Ok(None);
        }
        self.model.tidy(&mut self.circuit, assumed, &[&self.input])?;
        Ok(Some(self.model.attempt(&self.circuit, &self.input)))
    }

    fn without(&self, members: &[usize]) -> Vec<Bit> {
        members.iter().map(|member| !self.input.signers[*member]).chain([self.succeeds]).collect()
    }

    /// `members` must be the last of their classes.
    fn possible_without(&mut self, members: &[usize]) -> Result<bool, Exhausted> {
        self.circuit.solve(&self.without(members))
    }

    /// The smallest set that meets every coalition. Each coalition found says that in some class, too few must be left.
    fn smallest_block(&mut self) -> Result<Vec<usize>, Exhausted> {
        let mut hitting = Circuit::new(&self.circuit.budget);
        let mut abstains = vec![FALSE; self.model.world.members];
        abstains.fill_with(|| hitting.free());
        let reversed: Vec<Vec<usize>> =
            self.classes.iter().map(|class| class.iter().rev().copied().collect()).collect();
        let ordered = in_order(&mut hitting, &reversed, &abstains);
        loop {
            let mut assumed = vec![ordered];
            if !hitting.solve(&assumed)? {
                return Err(Exhausted);
            }
            hitting.minimise(&mut assumed, &abstains)?;
            let block: Vec<usize> = (0..abstains.len()).filter(|member| hitting.value(abstains[*member])).collect();
            let mut assumed = self.without(&block);
            if !self.circuit.solve(&assumed)? {
                return Ok(block);
            }
            self.circuit.minimise(&mut assumed, &self.input.signers[..abstains.len()])?;
            hitting.require_any(
                abstains
                    .iter()
                    .zip(&self.input.signers)
                    .filter(|(_, signs)| self.circuit.value(**signs))
                    .map(|(bit, _)| *bit),
            );
        }
    }
}
