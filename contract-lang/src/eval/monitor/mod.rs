//! What is left of one rule, for every name at once.
//!
//! A rule with a variable must hold for all names, and a commit should not cost more because many have been seen.
//! Two names behave alike under a commit if the same is left of the rule for both, the same facts hold of both, and
//! the commit touches neither. So names are kept in groups by the first two, and a commit runs the rule once for each
//! group and once for each name that it touches. Names in no group behave as one never seen.
//!
//! Time touches names too: those with an amount that has left a window, and those with a deadline that has come.

mod cost;
mod saved;

use std::collections::{BTreeMap, BTreeSet};

pub use saved::SavedMonitor;

use crate::eval::deadlines::Deadlines;
use crate::eval::names::{Name, Names};
use crate::eval::program::Program;
use crate::eval::remainder::Remainder;
use crate::eval::run::Run;
use crate::eval::terms::Readings;
use crate::eval::totals::{Memory, RuleTally, SHARED, Totals, Update};
use crate::eval::touching::names_at_anchor;
use crate::eval::truth::CommitInState;
use crate::{Change, State};

/// Stands for every name in no group. No path can hold it.
pub const UNSEEN: &str = "*";

/// What is left of one rule for each name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Monitor {
    /// What is left for every name that is in no group.
    unseen: Remainder,
    groups: Vec<Group>,
    /// One for each of the program's tallies.
    memories: Vec<Memory>,
    deadlines: Deadlines,
}

/// Names that behave alike under any commit that touches none of them.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Group {
    remainder: Remainder,
    /// The indices of the facts whose truth for these names is not that for a name never seen.
    facts: Vec<usize>,
    names: BTreeSet<Name>,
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
    /// For each of the program's tallies.
    updates: Vec<Update>,
    /// How many names then differ from one never seen.
    pub kept_apart: usize,
}

/// How many items a rule remembers at the time of a commit. The format limits their number.
#[derive(Clone, Copy, Debug, Default)]
pub struct Items {
    pub without_commit: usize,
    pub with_commit: usize,
}

impl Monitor {
    /// The monitor of a rule that has just been added to `state`, at `time`.
    pub fn new(program: &Program, state: &State, time: u64, names: &mut Names) -> Self {
        let mut monitor = Self {
            unseen: Remainder::duty(program.start),
            groups: Vec::new(),
            memories: vec![Memory::default(); program.tallies.len()],
            deadlines: Deadlines::default(),
        };
        let with_facts = program.naming.names_with_facts(state);
        let moved = with_facts.map(|name| (name.to_owned(), monitor.unseen.clone())).collect();
        monitor.regroup(program, state, time, moved, names);
        monitor
    }

    /// What is left of the rule for `name`.
    pub fn remainder(&self, name: &str) -> &Remainder {
        match self.groups.iter().find(|group| group.names.contains(name)) {
            Some(group) => &group.remainder,
            None => &self.unseen,
        }
    }

    /// What is left of the rule for each of `names`, and the place of its group if it has one.
    fn look_up<'n>(&self, names: BTreeSet<&'n str>) -> BTreeMap<&'n str, (&Remainder, Option<usize>)> {
        let mut found: BTreeMap<_, _> = names.iter().map(|name| (*name, (&self.unseen, None))).collect();
        for (place, group) in self.groups.iter().enumerate() {
            let in_group = (&group.remainder, Some(place));
            // Walking the smaller of the two sets keeps this linear when there are both many groups and many names.
            if group.names.len() < names.len() {
                found.extend(group.names.iter().filter_map(|name| Some((*names.get(&**name)?, in_group))));
            } else {
                found.extend(names.iter().filter(|name| group.names.contains(**name)).map(|name| (*name, in_group)));
            }
        }
        found
    }

    /// Whether nothing is left of the rule for any name, so that it will never refuse a commit again.
    pub fn has_ended(&self) -> bool {
        self.unseen.is_true() && self.groups.iter().all(|group| group.remainder.is_true())
    }

    /// What `commit`, and the time up to it, do to each of the rule's tallies.
    pub fn updates(&self, program: &Program, commit: CommitInState<'_>) -> Vec<Update> {
        let tallies = program.tallies.iter().zip(&self.memories);
        tallies.map(|(one, memory)| memory.update(&one.tally, commit.time, additions(one, commit))).collect()
    }

    /// The totals of the rule's tallies after `updates`. With none, they are as the last commit left them.
    pub fn totals<'a>(&'a self, program: &'a Program, updates: &'a [Update]) -> Totals<'a> {
        Totals { tallies: &program.tallies, memories: &self.memories, updates }
    }

    /// What `commit` would leave, or a name for which it breaks the rule.
    pub fn judge(&self, program: &Program, commit: CommitInState<'_>) -> Result<Advance, String> {
        let updates = self.updates(program, commit);
        let commit = CommitInState { totals: self.totals(program, &updates), ..commit };
        let advance =
            |remainder, name: &str| Run::new(program, commit, name).advance(remainder).ok_or_else(|| name.to_owned());
        let mut touched = BTreeMap::new();
        let mut touched_in_group = vec![0; self.groups.len()];
        for (name, (remainder, place)) in self.look_up(self.touched_names(program, commit)) {
            touched.insert(name.to_owned(), advance(remainder, name)?);
            if let Some(place) = place {
                touched_in_group[place] += 1;
            }
        }
        let unseen = advance(&self.unseen, UNSEEN)?;
        let mut kept_apart = touched.values().filter(|left| **left != unseen).count();
        let mut groups = Vec::with_capacity(self.groups.len());
        for (group, touched_here) in self.groups.iter().zip(touched_in_group) {
            // Any one untouched name stands for them all. With none, `apply` empties the group.
            let left = match group.names.iter().find(|name| !touched.contains_key(name.as_ref())) {
                Some(name) => advance(&group.remainder, name)?,
                None => unseen.clone(),
            };
            if left != unseen {
                kept_apart += group.names.len() - touched_here;
            }
            groups.push(left);
        }
        Ok(Advance { unseen, groups, touched, updates, kept_apart })
    }

    /// Each name that `commit` touches, one name of each group that has another, and last [`UNSEEN`]. The rule accepts the
    /// commit if it does for these.
    pub fn names_to_judge<'a>(&'a self, program: &'a Program, commit: CommitInState<'a>) -> Vec<&'a str> {
        let touched = self.touched_names(program, commit);
        let one_of = |group: &'a Group| group.names.iter().map(|name| &**name).find(|name| !touched.contains(name));
        touched.iter().copied().chain(self.groups.iter().filter_map(one_of)).chain([UNSEEN]).collect()
    }

    /// The advance that leaves everything as it is.
    pub fn standstill(&self) -> Advance {
        let groups = self.groups.iter().map(|group| group.remainder.clone()).collect();
        Advance { unseen: self.unseen.clone(), groups, touched: BTreeMap::new(), updates: Vec::new(), kept_apart: 0 }
    }

    /// The names that `commit`, or the time up to it, sets apart from the rest of their groups.
    fn touched_names<'a>(&'a self, program: &'a Program, commit: CommitInState<'a>) -> BTreeSet<&'a str> {
        let mut names: BTreeSet<&str> = program.naming.visits(commit).collect();
        names.extend(self.deadlines.due_at(commit.time));
        for (tally, update) in program.tallies.iter().zip(commit.totals.updates) {
            if tally.is_per_name {
                names.extend(update.names());
            }
        }
        names
    }

    /// How many items the rule remembers, without the commit of `advance` and with it.
    pub fn items(&self, program: &Program, advance: &Advance) -> Items {
        let groups_apart = self.groups.iter().filter(|group| group.remainder != self.unseen);
        let kept_apart = groups_apart.map(|group| group.names.len()).sum();
        let mut items = Items { without_commit: kept_apart, with_commit: advance.kept_apart };
        for ((one, memory), update) in program.tallies.iter().zip(&self.memories).zip(&advance.updates) {
            let remembered = memory.items_before(&one.tally, update);
            items.without_commit += one.places * remembered;
            items.with_commit += one.places * (remembered + memory.items_added(&one.tally, update));
        }
        items
    }

    /// Keeps what [`Self::judge`] worked out for a commit at `time`. `state` already holds `change`.
    pub fn apply(
        &mut self,
        program: &Program,
        advance: Advance,
        state: &State,
        change: &Change,
        time: u64,
        names: &mut Names,
    ) {
        self.unseen = advance.unseen;
        for (group, remainder) in self.groups.iter_mut().zip(advance.groups) {
            group.remainder = remainder;
        }
        for ((one, memory), update) in program.tallies.iter().zip(&mut self.memories).zip(advance.updates) {
            memory.apply(&one.tally, time, update, names);
        }
        let mut moved = advance.touched;
        let with_new_facts = program.naming.names_with_new_facts(change, state, self.totals(program, &[]));
        for (name, (remainder, _)) in self.look_up(with_new_facts) {
            moved.entry(name.to_owned()).or_insert_with(|| remainder.clone());
        }
        self.regroup(program, state, time, moved, names);
    }

    /// Puts each of `moved` where it belongs at `time`, and merges groups that no longer differ.
    fn regroup(
        &mut self,
        program: &Program,
        state: &State,
        time: u64,
        moved: BTreeMap<String, Remainder>,
        all_names: &mut Names,
    ) {
        let mut merged: BTreeMap<(Remainder, Vec<usize>), BTreeSet<Name>> = BTreeMap::new();
        for Group { remainder, facts, mut names } in self.groups.drain(..) {
            if names.len() < moved.len() {
                names.retain(|name| !moved.contains_key(name.as_ref()));
            } else {
                for name in moved.keys() {
                    names.remove(name.as_str());
                }
            }
            // Moving the smaller set keeps merging cheap over any history.
            let into = merged.entry((remainder, facts)).or_default();
            if into.len() < names.len() {
                std::mem::swap(into, &mut names);
            }
            into.extend(names);
        }
        let totals = Totals { tallies: &program.tallies, memories: &self.memories, updates: &[] };
        let readings = Readings { state, change: None, time, totals };
        for (name, remainder) in moved {
            let is_unlike_unseen = |index: &usize| {
                let fact = &program.atoms[*index];
                readings.holds(fact, &name) != readings.holds(fact, UNSEEN)
            };
            let facts: Vec<usize> = program.naming.facts().filter(is_unlike_unseen).collect();
            self.deadlines.remove(&name);
            if let Some(deadline) = program.naming.next_deadline(readings, &name) {
                self.deadlines.insert(all_names.share(&name), deadline);
            }
            if !facts.is_empty() || remainder != self.unseen {
                merged.entry((remainder, facts)).or_default().insert(all_names.share(&name));
            }
        }
        let groups = merged.into_iter().map(|((remainder, facts), names)| Group { remainder, facts, names });
        let like_unseen = |group: &Group| group.facts.is_empty() && group.remainder == self.unseen;
        self.groups = groups.filter(|group| !group.names.is_empty() && !like_unseen(group)).collect();
    }
}

/// What `commit` adds to a tally, for each name to which it adds something other than 0.
fn additions(one: &RuleTally, commit: CommitInState<'_>) -> BTreeMap<String, i64> {
    let amount = |name: &str| {
        let is_counted =
            one.tally.label.iter().all(|condition| condition.atom.holds(commit, name) == condition.positive);
        match &one.tally.summed {
            _ if !is_counted => 0,
            None => 1,
            Some(path) => commit.change.posted(&path.resolve(name)).and_then(|value| value.as_i64()).unwrap_or(0),
        }
    };
    let names = match one.tally.anchor() {
        Some(anchor) => names_at_anchor(anchor, commit),
        None => BTreeSet::from([SHARED]),
    };
    names.into_iter().map(|name| (name.to_owned(), amount(name))).filter(|(_, amount)| *amount != 0).collect()
}

#[cfg(feature = "analysis")]
impl Monitor {
    /// The names that do not behave as one never seen, now or when time has passed. A name can come twice.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let grouped = self.groups.iter().flat_map(|group| &group.names).map(|name| &**name);
        let tallied = self.memories.iter().flat_map(Memory::names).filter(|name| *name != SHARED);
        grouped.chain(tallied).chain(self.deadlines.due_at(u64::MAX))
    }

    /// Whether the same is left of the rule here and in `other`, and the same is in its tallies.
    pub fn demands_the_same_as(&self, other: &Self) -> bool {
        self.memories == other.memories && self.leaves_the_same_as(other)
    }

    /// Whether the same is left of the rule here and in `other`, for every name.
    pub fn leaves_the_same_as(&self, other: &Self) -> bool {
        self.unseen == other.unseen
            && self.names().chain(other.names()).all(|name| self.remainder(name) == other.remainder(name))
    }

    /// A bound on the steps that judging and applying `commit` take.
    pub fn work_for(&self, program: &Program, commit: CommitInState<'_>) -> usize {
        let workload = super::work::Workload::of(program);
        let remainders = self.groups.iter().map(|group| &group.remainder).chain([&self.unseen]);
        let per_run = remainders.map(|remainder| workload.to_advance(remainder)).max().unwrap_or(0);
        let updates = self.updates(program, commit);
        let commit = CommitInState { totals: self.totals(program, &updates), ..commit };
        let with_new_facts = program.naming.names_with_new_facts(commit.change, commit.state, commit.totals);
        let names = self.touched_names(program, commit).len() + with_new_facts.len();
        let per_name = per_run.saturating_add(self.groups.len() + program.atoms.len() * commit.signers.len() / 8);
        (1 + self.groups.len() + names).saturating_mul(per_name)
    }
}

#[cfg(test)]
impl Monitor {
    pub fn group_count(&self) -> usize {
        self.groups.len()
    }
}
