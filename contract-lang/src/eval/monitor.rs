//! What is left of one rule, for every name at once.
//!
//! A rule with a variable must hold for all names, and a commit should not cost more because many have been seen.
//! Two names behave alike under a commit if the same is left of the rule for both, the state says the same of both,
//! and the commit touches neither. So names are kept in groups by the first two, and a commit runs the rule once for
//! each group and once for each name that it touches. Names in no group behave as one never seen.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::eval::program::Program;
use crate::eval::remainder::Remainder;
use crate::eval::run::Run;
use crate::eval::truth::CommitInState;
use crate::syntax::predicate::Subject;
use crate::{Change, Path, Pattern, Predicate, State};

/// Stands for every name in no group. No path can hold it.
pub const UNSEEN: &str = "*";

/// What is left of one rule for each name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Monitor {
    /// What is left for every name that is in no group.
    unseen: Remainder,
    groups: Vec<Group>,
}

/// Names that behave alike under any commit that touches none of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Group {
    remainder: Remainder,
    /// The indices of the predicates about the state and the variable that are true for these names.
    facts: Vec<usize>,
    names: BTreeSet<String>,
}

/// What a commit leaves of a rule that it does not break.
#[derive(Clone, Debug)]
pub struct Advance {
    /// For every name that is in no group and is not touched.
    unseen: Remainder,
    /// For the untouched names of each group, in the monitor's order.
    groups: Vec<Remainder>,
    /// For each name that the commit touches.
    touched: BTreeMap<String, Remainder>,
    /// How many names then differ from one never seen.
    pub kept_apart: usize,
}

impl Monitor {
    /// The monitor of a rule that has just been added to `state`.
    pub fn new(program: &Program, state: &State) -> Self {
        let mut monitor = Self { unseen: Remainder::duty(program.start), groups: Vec::new() };
        let names = state_predicates(program).flat_map(|(_, predicate)| names_in(predicate, state));
        let moved = names.map(|name| (name.to_owned(), monitor.unseen.clone())).collect();
        monitor.regroup(program, state, moved);
        monitor
    }

    /// What is left of the rule for `name`.
    pub fn remainder(&self, name: &str) -> &Remainder {
        match self.groups.iter().find(|group| group.names.contains(name)) {
            Some(group) => &group.remainder,
            None => &self.unseen,
        }
    }

    /// What `commit` would leave, or a name for which it breaks the rule.
    pub fn judge(&self, program: &Program, commit: CommitInState<'_>) -> Result<Advance, String> {
        let advance =
            |remainder, name: &str| Run::new(program, commit, name).advance(remainder).ok_or_else(|| name.to_owned());
        let mut touched = BTreeMap::new();
        for name in touched_names(program, commit) {
            touched.insert(name.to_owned(), advance(self.remainder(name), name)?);
        }
        let unseen = advance(&self.unseen, UNSEEN)?;
        let mut kept_apart = touched.values().filter(|left| **left != unseen).count();
        let mut groups = Vec::with_capacity(self.groups.len());
        for group in &self.groups {
            // Any one untouched name stands for them all. With none, `apply` empties the group.
            let left = match group.names.iter().find(|name| !touched.contains_key(*name)) {
                Some(name) => advance(&group.remainder, name)?,
                None => unseen.clone(),
            };
            if left != unseen {
                let touched_here = touched.keys().filter(|name| group.names.contains(*name)).count();
                kept_apart += group.names.len() - touched_here;
            }
            groups.push(left);
        }
        Ok(Advance { unseen, groups, touched, kept_apart })
    }

    /// Keeps what [`Self::judge`] worked out. `state` already holds `change`.
    pub fn apply(&mut self, program: &Program, advance: Advance, state: &State, change: &Change) {
        self.unseen = advance.unseen;
        for (group, remainder) in self.groups.iter_mut().zip(advance.groups) {
            group.remainder = remainder;
        }
        let mut moved = advance.touched;
        for (_, predicate) in state_predicates(program) {
            for name in names_with_new_facts(predicate, state, change) {
                moved.entry(name.to_owned()).or_insert_with(|| self.remainder(name).clone());
            }
        }
        self.regroup(program, state, moved);
    }

    /// Puts each of `moved` where it belongs, and merges groups that no longer differ.
    fn regroup(&mut self, program: &Program, state: &State, moved: BTreeMap<String, Remainder>) {
        let mut merged: BTreeMap<(Remainder, Vec<usize>), BTreeSet<String>> = BTreeMap::new();
        for Group { remainder, facts, mut names } in self.groups.drain(..) {
            for name in moved.keys() {
                names.remove(name);
            }
            // Moving the smaller set keeps merging cheap over any history.
            let into = merged.entry((remainder, facts)).or_default();
            if into.len() < names.len() {
                std::mem::swap(into, &mut names);
            }
            into.extend(names);
        }
        for (name, remainder) in moved {
            let facts = state_predicates(program).filter(|(_, predicate)| predicate.holds_in(state, &name));
            let facts = facts.map(|(index, _)| index).collect();
            merged.entry((remainder, facts)).or_default().insert(name);
        }
        let groups = merged.into_iter().map(|((remainder, facts), names)| Group { remainder, facts, names });
        let like_unseen = |group: &Group| group.facts.is_empty() && group.remainder == self.unseen;
        self.groups = groups.filter(|group| !group.names.is_empty() && !like_unseen(group)).collect();
    }
}

#[cfg(feature = "analysis")]
impl Monitor {
    /// The names that do not behave as one never seen.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.groups.iter().flat_map(|group| &group.names).map(String::as_str)
    }

    /// Whether the same is left of the rule here and in `other`, for every name.
    pub fn demands_the_same_as(&self, other: &Self) -> bool {
        self.unseen == other.unseen
            && self.names().chain(other.names()).all(|name| self.remainder(name) == other.remainder(name))
    }

    /// A bound on the steps that judging and applying `commit` take.
    pub fn work_for(&self, program: &Program, commit: CommitInState<'_>) -> usize {
        let workload = super::work::Workload::of(program);
        let remainders = self.groups.iter().map(|group| &group.remainder).chain([&self.unseen]);
        let per_run = remainders.map(|remainder| workload.to_advance(remainder)).max().unwrap_or(0);
        let mut names = touched_names(program, commit).len();
        for (_, predicate) in state_predicates(program) {
            names += names_with_new_facts(predicate, commit.state, commit.change).len();
        }
        let per_name = per_run.saturating_add(self.groups.len() + program.predicates.len() * commit.signers.len() / 8);
        (1 + self.groups.len() + names).saturating_mul(per_name)
    }

    /// The advance that leaves everything as it is.
    pub fn standstill(&self) -> Advance {
        let groups = self.groups.iter().map(|group| group.remainder.clone()).collect();
        Advance { unseen: self.unseen.clone(), groups, touched: BTreeMap::new(), kept_apart: 0 }
    }
}

/// The predicates that are about the state and mention the variable, each with its index in the program.
fn state_predicates(program: &Program) -> impl Iterator<Item = (usize, &Predicate)> {
    let predicates = program.predicates.iter().enumerate();
    predicates.filter(|(_, predicate)| predicate.subject() == Subject::State && predicate.has_variable())
}

/// The names for which `change` might alter the truth of a predicate about the state.
fn names_with_new_facts<'a>(predicate: &'a Predicate, state: &'a State, change: &'a Change) -> Vec<&'a str> {
    let mut names: Vec<&str> = named_by(predicate, change.paths()).collect();
    // In `num_gt(/spent/$k.num, /cap.num)`, a change to `/cap.num` may change the truth for every name.
    let is_changed = |pattern: &Pattern| change.paths().any(|path| path.as_str() == pattern.as_str());
    if predicate.patterns().any(is_changed) {
        names.extend(names_in(predicate, state));
    }
    names
}

/// The names under which `paths` might matter to `predicate`.
fn named_by<'a>(predicate: &'a Predicate, paths: impl Iterator<Item = &'a Path>) -> impl Iterator<Item = &'a str> {
    paths.flat_map(|path| predicate.patterns().filter_map(move |pattern| pattern.name_in(path)))
}

/// The names of which `state` might make `predicate` true.
fn names_in<'a>(predicate: &'a Predicate, state: &'a State) -> impl Iterator<Item = &'a str> {
    let roots = predicate.patterns().filter(|pattern| pattern.has_variable()).map(Pattern::root);
    named_by(predicate, roots.flat_map(|root| state.under(root)).map(|(path, _)| path))
}

/// The names of which the commit's actions or signers might say something that they do not say of every name.
fn touched_names<'a>(program: &'a Program, commit: CommitInState<'a>) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    for predicate in program.predicates.iter().filter(|predicate| predicate.has_variable()) {
        match (predicate.subject(), predicate.path()) {
            (Subject::Actions, _) => names.extend(named_by(predicate, commit.change.paths())),
            (Subject::Signers, Some(pattern)) => {
                let held = commit.signers.iter().flat_map(|key| commit.state.paths_of(key, pattern.root()));
                names.extend(named_by(predicate, held));
            }
            _ => {}
        }
    }
    names
}

#[cfg(test)]
impl Monitor {
    pub fn group_count(&self) -> usize {
        self.groups.len()
    }
}
