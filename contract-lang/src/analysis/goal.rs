//! Things that a commit can do.

use std::fmt;

use crate::text::printable;
use crate::{Pattern, Predicate};

/// Something that a commit does, perhaps among other things.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    /// Anything at all.
    Anything,
    /// What a predicate about actions, with no variable, is true of.
    Doing(Predicate),
    /// Adding, replacing or removing a key.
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

    /// Whether whatever does `other` does this too, by its path.
    pub(super) fn covers(&self, other: &Self) -> bool {
        matches!((self, other.path()), (Self::Doing(Predicate::Modifies(root)), Some(path)) if crate::path::is_under(path.as_str(), root.as_str()))
    }

    pub(super) fn predicate(&self) -> Option<&Predicate> {
        if let Self::Doing(predicate) = self { Some(predicate) } else { None }
    }

    pub(super) fn path(&self) -> Option<&Pattern> {
        self.predicate()?.path()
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
