//! The things that a commit can do.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Path, PathError, Verbatim};

/// One action of a commit, in its JSON form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase", deny_unknown_fields)]
pub enum Action {
    /// Sets a value.
    Post {
        /// Where.
        path: Path,
        /// What; it must be of the path's type.
        #[serde(deserialize_with = "Verbatim::value")]
        value: Value,
    },
    /// Removes one existing value.
    Delete {
        /// Which.
        path: Path,
    },
    /// Adds a rule, which binds from the next commit on.
    Rule {
        /// A name that the contract does not use yet.
        name: String,
        /// The rule's text.
        formula: String,
    },
    /// A named action, which leaves no trace in the state.
    #[serde(rename = "action")]
    Named {
        /// An `UPPER_CASE` word.
        name: String,
    },
}

impl Action {
    /// A post.
    pub fn post(path: impl Into<String>, value: impl Into<Value>) -> Result<Self, PathError> {
        Ok(Self::Post { path: Path::new(path)?, value: value.into() })
    }

    /// A delete.
    pub fn delete(path: impl Into<String>) -> Result<Self, PathError> {
        Ok(Self::Delete { path: Path::new(path)? })
    }

    /// A new rule.
    pub fn rule(name: impl Into<String>, formula: impl Into<String>) -> Self {
        Self::Rule { name: name.into(), formula: formula.into() }
    }

    /// A named action.
    pub fn named(name: impl Into<String>) -> Self {
        Self::Named { name: name.into() }
    }

    /// The path that it posts or deletes.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Post { path, .. } | Self::Delete { path } => Some(path),
            Self::Rule { .. } | Self::Named { .. } => None,
        }
    }
}

/// One line for a person, in full and safe to print.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = match self {
            Self::Post { path, value } => format!("post {path} = {value}"),
            Self::Delete { path } => format!("delete {path}"),
            Self::Rule { name, formula } => format!("rule {name}: {formula}"),
            Self::Named { name } => format!("action {name}"),
        };
        f.write_str(&wording::printable(&line))
    }
}
