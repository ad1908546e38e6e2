//! What a monitor can find wrong, and the evidence for it.

use std::fmt;

use ledger::{Fault, LogId};
use wording::count;

use crate::audit::fork::ForkProof;

/// One thing that is wrong with one log, or with the register.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The log, or [`LogId::REGISTER`].
    pub log: LogId,
    /// What is wrong with it.
    pub wrong: Wrong,
}

/// The kinds of [`Finding`].
#[derive(Clone, Debug)]
pub enum Wrong {
    /// The referee has signed for `size` entries that it does not serve, or it serves others in their place.
    Withheld {
        /// The number of entries.
        size: u64,
        /// What it signed: the receipt of a registration, or a checkpoint.
        statement: String,
        /// The checkpoint that it shows instead. Whoever has the withheld entries may find it to be of another history.
        shown: Option<String>,
    },
    /// The referee shows entries that its register does not cover, even after it was asked to register them.
    Unregistered {
        /// The number of entries that the register covers.
        registered: u64,
        /// The number that the log has.
        size: u64,
        /// The receipt of the first entry that is not covered, if the referee has signed for that.
        receipt: Option<String>,
    },
    /// The register has claimed to be complete for the time of an entry that it did not cover then.
    LeftOut {
        /// The entry's index.
        entry: u64,
        /// Its receipt, if the referee serves what that needs.
        receipt: Option<String>,
    },
    /// The referee has signed two roots that cannot both be true.
    Contradiction(Box<ForkProof>),
    /// The log is not sound.
    Unsound(Fault),
    /// The log could not be checked, for this reason, so nothing is known of it.
    Unreadable(String),
}

impl Wrong {
    /// One word for its kind.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Withheld { .. } => "withheld",
            Self::Unregistered { .. } | Self::LeftOut { .. } => "unregistered",
            Self::Contradiction(_) => "contradiction",
            Self::Unsound(_) => "unsound",
            Self::Unreadable(_) => "unreadable",
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.log.in_words())?;
        match &self.wrong {
            Wrong::Withheld { size, .. } => {
                write!(f, "the referee has signed for {}, and those are not to be had", count(*size, "entry"))
            }
            Wrong::Unregistered { registered: 0, .. } => f.write_str("it is not in the register"),
            Wrong::Unregistered { registered, size, .. } => {
                write!(f, "it has {size} entries, and the register covers only {registered}")
            }
            Wrong::LeftOut { entry, .. } => {
                write!(f, "the register claimed to be complete for the time of entry {entry}, and did not cover it")
            }
            Wrong::Contradiction(proof) => {
                write!(f, "the referee has signed two versions of the first {}", count(proof.size, "entry"))
            }
            Wrong::Unsound(fault) => fault.fmt(f),
            Wrong::Unreadable(why) => write!(f, "it could not be checked: {why}"),
        }
    }
}
