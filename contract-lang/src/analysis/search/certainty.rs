//! How sure an answer is.

use std::fmt;

use serde::Serialize;

use wording::count;

/// How far it is certain that nothing more can be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Certainty {
    /// Nothing is settled: the work ran out, or neither a proof nor an example was found.
    Unknown,
    /// It is proved that there is none among the histories up to this length. Longer ones are not settled.
    Bounded {
        /// The commits before the one in question.
        commits: usize,
        /// The new names and keys in a folder that the search for an example used. The bound holds for any number.
        newcomers: usize,
    },
    /// The analysis never gives this answer. It is kept for programs that name it.
    AnyLength {
        /// The new names and keys in a folder.
        newcomers: usize,
    },
    /// There is none.
    Proved,
}

impl Certainty {
    /// Whether histories of every length are accounted for.
    pub fn covers_any_length(self) -> bool {
        matches!(self, Self::AnyLength { .. } | Self::Proved)
    }
}

impl fmt::Display for Certainty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => f.write_str("not settled"),
            Self::Bounded { commits, .. } => {
                write!(f, "searched {} ahead, and not settled beyond", count(*commits, "commit"))
            }
            Self::AnyLength { newcomers } => {
                write!(f, "searched any number of commits, with {newcomers} new names or keys")
            }
            Self::Proved => f.write_str("proved"),
        }
    }
}
