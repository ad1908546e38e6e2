//! The versions of the format.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A version of the format. A log's charter chooses one, and that choice holds for ever.
///
/// Each version can say all that the versions before it can. In JSON, a version is its number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u64", into = "u64")]
#[non_exhaustive]
pub enum Version {
    /// Rules see the signers, the actions, and the state before the commit.
    #[default]
    One,
    /// Rules also see posted values, tallies and the time. Commits can float, expire and be declined.
    Two,
}

impl Version {
    /// The newest version that this release knows.
    pub const LATEST: Self = Self::Two;

    /// Its number.
    pub fn number(self) -> u64 {
        match self {
            Self::One => 1,
            Self::Two => 2,
        }
    }
}

impl From<Version> for u64 {
    fn from(version: Version) -> Self {
        version.number()
    }
}

impl TryFrom<u64> for Version {
    type Error = String;

    fn try_from(number: u64) -> Result<Self, String> {
        match number {
            1 => Ok(Self::One),
            2 => Ok(Self::Two),
            _ => Err(format!("this release knows the format versions 1 and 2, and not {number}")),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}
