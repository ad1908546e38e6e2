//! Which names a commit has to look at, given how a rule uses its variable.

use std::collections::BTreeSet;

use super::naming::{Dependence, Naming};
use super::terms::Readings;
use super::totals::Totals;
use super::truth::CommitInState;
use crate::syntax::atom::Input;
use crate::{Change, Path, Pattern, State};

impl Naming {
    /// The names of which the state might make a fact differ from that of a name never seen.
    pub fn names_with_facts<'a>(&'a self, state: &'a State) -> impl Iterator<Item = &'a str> {
        self.facts.iter().flat_map(|fact| fact.names(state, Totals::default()))
    }

    /// The names of which `commit` might say something that it does not say of a name never seen, facts aside.
    /// A name can come twice.
    pub fn visits<'a>(&'a self, commit: CommitInState<'a>) -> impl Iterator<Item = &'a str> {
        let written = self.written.iter().flat_map(move |pattern| names_in(pattern, commit.change.paths()));
        let signed = self.signed.iter().flat_map(move |pattern| names_of_signers(pattern, commit));
        // Without its posted value, a match is false for every name alike.
        let has_its_posts =
            move |one: &&Dependence| one.posted.iter().all(|path| commit.change.posted(path.as_str()).is_some());
        let matched =
            self.matches.iter().filter(has_its_posts).flat_map(move |one| one.names(commit.state, commit.totals));
        written.chain(signed).chain(matched)
    }

    /// The names for which the values that `change` writes might alter a fact. `state` already holds them.
    pub fn names_with_new_facts<'a>(
        &'a self,
        change: &'a Change,
        state: &'a State,
        totals: Totals<'a>,
    ) -> BTreeSet<&'a str> {
        let mut names = BTreeSet::new();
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
        let with_value = self.stored.iter().flat_map(|pattern| names_in(pattern, state.paths_under(pattern.root())));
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
