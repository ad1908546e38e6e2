//! Things that a commit can do.

use std::fmt;

use crate::eval::truth::CommitInState;
use crate::syntax::Atom;
use crate::{Action, Change, Contract, Pattern, Predicate, Signers, Type};
use wording::printable;

/// Something that a commit does, perhaps among other things.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    /// Anything at all.
    Anything,
    /// What a predicate about actions, with no variable, is true of.
    Doing(Predicate),
    /// Adding, replacing or removing a key, in any folder.
    Roster,
}

impl Goal {
    /// Adding a rule.
    pub const RULE: Self = Self::Doing(Predicate::Rule);

    /// "every change to /x": all commits that do it.
    pub fn every(&self) -> String {
        match self {
            Self::Anything => "every commit".into(),
            Self::Roster => "every change of the roster".into(),
            Self::Doing(Predicate::Rule) => "every new rule".into(),
            Self::Doing(Predicate::Modifies(path)) => format!("every change to {path}"),
            Self::Doing(Predicate::PostsUnder(path)) => format!("every post to {path}"),
            Self::Doing(Predicate::Action(name)) => format!("every {name}"),
            other => format!("every attempt to {other}"),
        }
    }

    /// Whether whatever does `other` does this too, as its path alone shows.
    pub(super) fn covers(&self, other: &Self) -> bool {
        match (self, other.path()) {
            (Self::Doing(Predicate::Modifies(root)), Some(path)) => {
                crate::syntax::path::is_under(path.as_str(), root.as_str())
            }
            _ => false,
        }
    }

    pub(super) fn path(&self) -> Option<&Pattern> {
        match self {
            Self::Doing(predicate) => predicate.path(),
            Self::Anything | Self::Roster => None,
        }
    }
}

/// The words that follow "can".
impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Anything => f.write_str("commit at all"),
            Self::Roster => f.write_str("change the roster"),
            Self::Doing(Predicate::Rule) => f.write_str("add a rule"),
            Self::Doing(Predicate::Post) => f.write_str("post a value"),
            Self::Doing(Predicate::Delete) => f.write_str("delete a value"),
            Self::Doing(Predicate::Modifies(path)) => write!(f, "change {path}"),
            Self::Doing(Predicate::PostsUnder(path)) => write!(f, "post {path}"),
            Self::Doing(Predicate::Sets(path, text)) => write!(f, "set {path} to \"{}\"", printable(text)),
            Self::Doing(other) => f.write_str(&printable(&other.to_string())),
        }
    }
}

/// A condition on one commit. It is the general form of a [`Goal`], and what the models are asked about.
///
/// If its atoms have a variable, it is enough that they all come out as wanted for one name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deed {
    /// Each atom, with the truth value that it must have.
    pub literals: Vec<(Atom, bool)>,
    /// The place of the rule that keeps the tallies of those atoms. Each of them must be a tally of that rule.
    pub counted_by: Option<usize>,
    /// Whether the commit must also add, replace or remove a key.
    pub changes_keys: bool,
}

impl Deed {
    /// The deed of which each of `predicates` is true.
    pub fn all_of(predicates: impl IntoIterator<Item = Predicate>) -> Self {
        Self { literals: predicates.into_iter().map(|predicate| (predicate.into(), true)).collect(), ..Self::default() }
    }

    pub fn has_variable(&self) -> bool {
        self.literals.iter().any(|(atom, _)| atom.has_variable())
    }

    /// Whether `change` does it as the next commit of `contract`, with one of `names` for the variable.
    pub(crate) fn is_done_by(&self, contract: &Contract, change: &Change, signers: &Signers, names: &[String]) -> bool {
        contract.look_at(change, signers, self.counted_by, |commit| self.is_done_in(commit, names))
    }

    fn is_done_in(&self, commit: CommitInState<'_>, names: &[String]) -> bool {
        let changes_a_key = |action: &Action| match action {
            Action::Post { path, value } => path.kind() == Type::Id && commit.state.get(path.as_str()) != Some(value),
            Action::Delete { path } => path.kind() == Type::Id,
            Action::Rule { .. } | Action::Named { .. } => false,
        };
        let holds_for = |name: &str| self.literals.iter().all(|(atom, wanted)| atom.holds(commit, name) == *wanted);
        let keys_as_wanted = !self.changes_keys || commit.change.actions().iter().any(changes_a_key);
        keys_as_wanted && if self.has_variable() { names.iter().any(|name| holds_for(name)) } else { holds_for("") }
    }
}

impl From<&Goal> for Deed {
    fn from(goal: &Goal) -> Self {
        match goal {
            Goal::Anything => Self::default(),
            Goal::Doing(predicate) => Self::all_of([predicate.clone()]),
            Goal::Roster => Self { changes_keys: true, ..Self::default() },
        }
    }
}
