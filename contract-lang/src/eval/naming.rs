//! How a rule uses its variable, and so which names a commit has to look at.
//!
//! An atom with the variable is of one of three kinds.
//!
//! - An atom about the **commit** says of every name what it says of one never seen, unless the commit writes or
//!   signs under that name. `modifies(/desk/$k)` is one.
//! - A **fact** depends only on the state, the tallies of the name, and the time. It stays as it is until one of
//!   those changes for the name. `num_gt(/spent/$k.num, /cap.num)` is one.
//! - A **match** compares something that each name has with something that any commit can change for all of them: a
//!   posted value, or a tally without the variable. `text_eq(posted(/to.text), /allowed/$k.text)` is one.

use std::collections::BTreeSet;

use super::terms::Readings;
use super::totals::{RuleTally, Totals};
use super::truth::CommitInState;
use crate::syntax::atom::Input;
use crate::syntax::{Atom, Term};
use crate::{Change, Path, Pattern, State};

/// The uses of the variable in one rule. Each pattern in it has the variable, unless its comment says otherwise.
#[derive(Debug, Default)]
pub struct Naming {
    /// Where a commit touches a name by writing.
    written: Vec<Pattern>,
    /// Where a commit touches a name by signing.
    signed: Vec<Pattern>,
    facts: Vec<Dependence>,
    matches: Vec<Dependence>,
    /// The terms with which `before` and `after` give each name a time of its own.
    deadlines: Vec<Term>,
}

/// What one fact or match depends on.
#[derive(Debug)]
struct Dependence {
    /// The index of the atom in its program.
    atom: usize,
    /// The values that each name has.
    stored: Vec<Pattern>,
    /// The indices of the tallies that each name has.
    tallies: Vec<usize>,
    /// The stored values that all names share. These have no variable.
    shared: Vec<Pattern>,
    /// The posted values that all names share. These have no variable.
    posted: Vec<Pattern>,
}

impl Naming {
    pub fn of(atoms: &[Atom], tallies: &[RuleTally]) -> Self {
        let mut naming = Self::default();
        for (index, atom) in atoms.iter().enumerate().filter(|(_, atom)| atom.has_variable()) {
            naming.add(index, atom, tallies);
        }
        naming
    }

    fn add(&mut self, index: usize, atom: &Atom, tallies: &[RuleTally]) {
        let mut dependence =
            Dependence { atom: index, stored: Vec::new(), tallies: Vec::new(), shared: Vec::new(), posted: Vec::new() };
        let mut is_about_the_commit = false;
        let mut has_shared_tally = false;
        for input in atom.inputs() {
            match (input, input.has_variable()) {
                (Input::Written(path) | Input::Posted(path), true) => {
                    self.written.push(path.clone());
                    is_about_the_commit = true;
                }
                (Input::Signed(path), true) => {
                    self.signed.push(path.clone());
                    is_about_the_commit = true;
                }
                (Input::Written(_) | Input::Signed(_), false) => {}
                (Input::Posted(path), false) => dependence.posted.push(path.clone()),
                (Input::Stored(path), true) => dependence.stored.push(path.clone()),
                (Input::Stored(path), false) => dependence.shared.push(path.clone()),
                (Input::Tally(tally), true) => {
                    dependence.tallies.extend(tallies.iter().position(|known| known.tally == *tally));
                }
                (Input::Tally(_), false) => has_shared_tally = true,
            }
        }
        if is_about_the_commit {
            return;
        }
        if has_shared_tally || !dependence.posted.is_empty() {
            self.matches.push(dependence);
            return;
        }
        if let Atom::Before(time) | Atom::After(time) = atom {
            self.deadlines.push(time.clone());
        }
        self.facts.push(dependence);
    }

    /// The indices of the atoms that are facts.
    pub fn facts(&self) -> impl Iterator<Item = usize> {
        self.facts.iter().map(|fact| fact.atom)
    }

    /// The names of which the state might make a fact differ from that of a name never seen.
    pub fn names_with_facts<'a>(&'a self, state: &'a State) -> impl Iterator<Item = &'a str> {
        self.facts.iter().flat_map(|fact| fact.names(state, Totals::default()))
    }

    /// The names of which `commit` might say something that it does not say of a name never seen, facts aside.
    pub fn touched_by<'a>(&'a self, commit: CommitInState<'a>) -> BTreeSet<&'a str> {
        let mut names = BTreeSet::new();
        for pattern in &self.written {
            names.extend(names_in(pattern, commit.change.paths()));
        }
        for pattern in &self.signed {
            names.extend(names_of_signers(pattern, commit));
        }
        for one in &self.matches {
            // Without its posted value, a match is false for every name alike.
            if one.posted.iter().all(|path| commit.change.posted(path.as_str()).is_some()) {
                names.extend(one.names(commit.state, commit.totals));
            }
        }
        names
    }

    /// The names for which the values that `change` writes might alter a fact. `state` already holds them.
    pub fn names_with_new_facts<'a>(
        &'a self,
        change: &'a Change,
        state: &'a State,
        totals: Totals<'a>,
    ) -> Vec<&'a str> {
        let mut names = Vec::new();
        for fact in &self.facts {
            for pattern in &fact.stored {
                names.extend(names_in(pattern, change.paths()));
            }
            let is_changed = |pattern: &Pattern| change.paths().any(|path| path.as_str() == pattern.as_str());
            if fact.shared.iter().any(is_changed) {
                names.extend(fact.names(state, totals));
            }
        }
        names
    }

    /// The first time to come at which a fact about `name` changes by itself.
    pub fn next_deadline(&self, readings: Readings<'_>, name: &str) -> Option<u64> {
        let times = self.deadlines.iter().filter_map(|term| u64::try_from(readings.instant(term, name)?).ok());
        times.filter(|time| *time > readings.time).min()
    }
}

impl Dependence {
    /// The names that have a value or a total in it. Of every other name it says the same.
    fn names<'a>(&'a self, state: &'a State, totals: Totals<'a>) -> impl Iterator<Item = &'a str> {
        let with_value = self.stored.iter().flat_map(|pattern| {
            let paths = state.under(pattern.root()).map(|(path, _)| path);
            names_in(pattern, paths)
        });
        let memories = self.tallies.iter().filter_map(move |index| totals.memories.get(*index));
        with_value.chain(memories.flat_map(|memory| memory.names()))
    }
}

/// The names to which `commit` might add, in a tally that is tied to its names by `anchor`.
pub fn names_at_anchor<'a>(anchor: Input<'a>, commit: CommitInState<'a>) -> BTreeSet<&'a str> {
    match anchor {
        Input::Written(pattern) | Input::Posted(pattern) => names_in(pattern, commit.change.paths()).collect(),
        Input::Signed(pattern) => names_of_signers(pattern, commit).collect(),
        Input::Stored(_) | Input::Tally(_) => BTreeSet::new(),
    }
}

/// The names for which one of `paths` might lie under `pattern`.
fn names_in<'a>(pattern: &'a Pattern, paths: impl Iterator<Item = &'a Path>) -> impl Iterator<Item = &'a str> {
    paths.filter_map(|path| pattern.name_in(path))
}

/// The names for which a signer's key might lie under `pattern`.
fn names_of_signers<'a>(pattern: &'a Pattern, commit: CommitInState<'a>) -> impl Iterator<Item = &'a str> {
    names_in(pattern, commit.signers.iter().flat_map(move |key| commit.state.paths_of(key, pattern.root())))
}
