//! What the analysis needs to know of an atom, or of a rule, from its text alone.

use crate::eval::program::Program;
use crate::syntax::atom::Input;
use crate::syntax::predicate::Subject;
use crate::syntax::{Atom, Constant, Term};
use crate::{Pattern, Predicate, Type};

impl Atom {
    /// Whether it counts signatures.
    pub(super) fn is_about_signers(&self) -> bool {
        self.as_plain().is_some_and(|predicate| predicate.subject() == Subject::Signers)
    }

    /// The paths whose stored values it tests. Those in the labels of its tallies are not among them.
    pub(super) fn stored_paths(&self) -> Vec<&Pattern> {
        if matches!(self, Self::Plain(Predicate::StateExists(_))) {
            return Vec::new();
        }
        let stored = |input| if let Input::Stored(path) = input { Some(path) } else { None };
        self.inputs().into_iter().filter_map(stored).collect()
    }

    /// The paths at which a commit must post for it to be true, for an atom that version 1 lacks.
    pub(super) fn posted_paths(&self) -> Vec<&Pattern> {
        let posted = |input| if let Input::Posted(path) = input { Some(path) } else { None };
        self.inputs().into_iter().filter_map(posted).collect()
    }

    /// The paths under which it looks at the state, for values or for keys.
    pub(super) fn paths_read(&self) -> Vec<&Pattern> {
        let read = |input| if let Input::Stored(path) | Input::Signed(path) = input { Some(path) } else { None };
        self.inputs().into_iter().filter_map(read).collect()
    }

    /// Whether it compares the commit's time with a date.
    pub(super) fn reads_the_clock(&self) -> bool {
        matches!(self, Self::Before(_) | Self::After(_))
    }

    /// Whether its truth for one commit can depend on when that commit is made.
    pub(super) fn depends_on_time(&self) -> bool {
        self.with_conditions().any(Self::reads_the_clock) || self.tallies().any(|tally| tally.window.is_some())
    }

    /// The constants with which it compares a posted number or a tally.
    pub(super) fn numbers(&self) -> impl Iterator<Item = i64> {
        let terms = match self {
            Self::Num(_, _, right) => vec![right],
            Self::InRange(_, low, high) => vec![low, high],
            _ => Vec::new(),
        };
        terms
            .into_iter()
            .filter_map(|term| if let Term::Constant(Constant::Number(number)) = term { Some(*number) } else { None })
    }

    /// The key that it spells out, if it has one.
    pub(super) fn spelled_key(&self) -> Option<&str> {
        match self {
            Self::Sets(path, Constant::Text(key)) if path.kind() == Some(Type::Id) => Some(key),
            Self::Text(_, left, Term::Constant(Constant::Text(key))) if left.kind() == Some(Type::Id) => Some(key),
            _ => None,
        }
    }
}

impl Program {
    /// Its atoms, and those in the labels of its tallies.
    pub(super) fn all_atoms(&self) -> impl Iterator<Item = &Atom> {
        self.atoms.iter().chain(self.tallies.iter().flat_map(|one| &one.tally.label).map(|condition| &condition.atom))
    }

    /// Those of [`Self::all_atoms`] that version 1 has too.
    pub(super) fn predicates(&self) -> impl Iterator<Item = &Predicate> {
        self.all_atoms().filter_map(Atom::as_plain)
    }

    /// Whether a commit can change what the rule demands of later ones.
    pub(super) fn remembers(&self) -> bool {
        self.duties.len() > 1 || !self.tallies.is_empty()
    }
}
