//! The reasons for which a contract does not take a commit.

use std::fmt;

use serde::{Deserialize, Serialize};

use wording::list;

/// One rule's reason for refusing a commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    /// The rule.
    pub name: String,
    /// What is missing or forbidden, in words.
    pub why: String,
}

impl Refusal {
    /// "refused by a (why) and b (why)".
    pub fn summary(refusals: &[Self]) -> String {
        let reasons = refusals.iter().map(|refusal| format!("{} ({})", refusal.name, refusal.why));
        format!("refused by {}", list(reasons, "and"))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.why)
    }
}

/// Why a contract does not take a commit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Denial {
    /// The commit makes no sense in this state.
    #[error("{0}")]
    Malformed(String),
    /// The contract would grow past a limit.
    #[error("the contract would have more than {limit} {what}")]
    TooLarge {
        /// What there would be too many of.
        what: &'static str,
        /// The most that there may be.
        limit: usize,
    },
    /// Every rule that refuses, in the order in which they were added.
    #[error("{}", Refusal::summary(.0))]
    Refused(Vec<Refusal>),
}
