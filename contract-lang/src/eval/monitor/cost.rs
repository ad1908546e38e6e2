//! The memory that a monitor takes, and how long its verdict on a commit stays the same.

use std::collections::BTreeSet;

use super::{Group, Monitor, UNSEEN};
use crate::eval::program::Program;
use crate::eval::remainder::Duties;
use crate::eval::totals::Memory;
use crate::eval::touching::names_at_anchor;
use crate::eval::truth::CommitInState;
use crate::syntax::Atom;

/// The memory for a group, without its names, its facts and its choices.
const GROUP_BYTES: usize = 384;
/// The memory for one name in one group.
const MEMBER_BYTES: usize = 40;
/// The memory for a name in a tally, with one amount.
const TALLIED_BYTES: usize = 256;

impl Monitor {
    /// About how much memory it takes, without the text of its names.
    pub fn footprint(&self) -> usize {
        let of_group = |Group { remainder, facts, names }: &Group| {
            GROUP_BYTES + remainder.footprint() + size_of_val(&facts[..]) + MEMBER_BYTES * names.len()
        };
        let of_groups: usize = self.groups.iter().map(of_group).sum();
        let of_memories: usize = self.memories.iter().map(Memory::footprint).sum();
        size_of::<Self>() + self.unseen.footprint() + of_groups + of_memories + self.deadlines.footprint()
    }

    /// About how much more memory it can take during and after `commit`.
    pub fn most_growth(&self, program: &Program, commit: CommitInState<'_>) -> usize {
        let commit = CommitInState { totals: self.totals(program, &[]), ..commit };
        let visited = program.naming.visits(commit);
        let with_new_facts = program.naming.names_with_new_facts(commit.change, commit.state, commit.totals);
        let of_tallies: usize = tallied_names(program, commit).map(|name| TALLIED_BYTES + 2 * name.len()).sum();
        let of_untouched = (1 + self.groups.len()) * most_for_choices(program);
        of_tallies + of_untouched + most_for(program, visited.chain(with_new_facts).collect())
    }

    /// About how much memory a monitor can take that is started by `commit`.
    pub fn most_at_start(program: &Program, commit: CommitInState<'_>) -> usize {
        let stored = program.naming.names_with_facts(commit.state);
        let posted = program.naming.names_with_new_facts(commit.change, commit.state, commit.totals);
        most_for(program, stored.chain(posted).collect())
    }

    /// The first time after that of `commit` at which time alone might change what [`Self::judge`] says of it.
    pub fn next_change(&self, program: &Program, commit: CommitInState<'_>) -> Option<u64> {
        let tallies = program.tallies.iter().zip(&self.memories);
        let expiries = tallies.filter_map(|(one, memory)| memory.next_expiry(&one.tally, commit.time));
        let in_labels = program.tallies.iter().flat_map(|one| &one.tally.label).map(|condition| &condition.atom);
        let mut instants = Vec::new();
        for atom in program.atoms.iter().chain(in_labels) {
            let (Atom::Before(term) | Atom::After(term)) = atom else { continue };
            let tallied = tallied_names(program, commit);
            // Every other name has its next time among the deadlines.
            let names = program.naming.visits(commit).chain(tallied).chain(self.deadlines.due_at(commit.time));
            let of_name = |name| u64::try_from(commit.readings().instant(term, name)?).ok();
            instants.extend(names.chain([UNSEEN]).filter_map(of_name).filter(|instant| *instant > commit.time).min());
        }
        expiries.chain(instants).chain(self.deadlines.first_after(commit.time)).min()
    }
}

/// The names to which `commit` might add in each of the program's tallies. A name comes once for each tally.
fn tallied_names<'a>(program: &'a Program, commit: CommitInState<'a>) -> impl Iterator<Item = &'a str> {
    let anchors = program.tallies.iter().filter_map(|one| one.tally.anchor());
    anchors.flat_map(move |anchor| names_at_anchor(anchor, commit))
}

/// The most memory for moving `names`: each may end in a group of its own.
fn most_for(program: &Program, names: BTreeSet<&str>) -> usize {
    let per_name =
        GROUP_BYTES + MEMBER_BYTES + most_for_choices(program) + size_of::<usize>() * program.naming.facts().count();
    names.iter().map(|name| per_name + 2 * name.len()).sum()
}

/// The most memory that one remainder takes outside itself. Its list may be twice as long as it needs to be.
fn most_for_choices(program: &Program) -> usize {
    2 * size_of::<Duties>() * program.most_choices
}
