//! The reasons for which a gate does not let a call run.

use contract_lang::Refusal;
use ledger::{CommitId, Fault, Rejection};
use wording::printable;

/// Why a call is not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Denial {
    /// The call cannot be made into a commit that shows what it would do.
    #[error("{0}")]
    BadCall(String),
    /// Rules refuse it, and no signature can change that for now.
    #[error("{}", printable(&reasons(.0)))]
    Refused(Vec<Refusal>),
    /// The member with this name has declined it.
    #[error("{} has declined it", printable(.0))]
    Declined(String),
    /// Its time ran out while it waited.
    #[error("it expired before it had the signatures that it needs")]
    Expired,
    /// Whoever made it has taken it back.
    #[error("it was withdrawn")]
    Withdrawn,
    /// The same call, with this id, was begun earlier and nobody has been told its outcome.
    #[error("the same call was begun earlier as {0:.16}, and its outcome is unknown: it may have taken effect")]
    Unknown(CommitId),
    /// The gate cannot work with this contract, or not at present.
    #[error("{0}")]
    Unfit(String),
    /// The referee has said something that its own log does not bear out.
    #[error("the referee cannot be trusted: {}. Keep the gate's folder, and audit the log", printable(&.0.to_string()))]
    Unsound(#[from] Fault),
    /// The referee could not be asked, or refused for a reason other than the rules.
    #[error(transparent)]
    Referee(#[from] client::Error),
    /// The gate cannot keep its record of what it has run.
    #[error("the gate cannot use its folder: {0}")]
    Disk(#[from] std::io::Error),
}

impl From<Rejection> for Denial {
    fn from(rejection: Rejection) -> Self {
        Self::BadCall(rejection.to_string())
    }
}

impl Denial {
    /// One word for its kind, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::BadCall(_) => "invalid",
            Self::Refused(_) => "refused",
            Self::Declined(_) => "declined",
            Self::Expired => "expired",
            Self::Withdrawn => "withdrawn",
            Self::Unknown(_) => "unknown",
            Self::Unsound(_) => "unsound",
            Self::Unfit(_) | Self::Referee(_) | Self::Disk(_) => "unavailable",
        }
    }

    /// Whether the referee is only away or busy, so that a call which waits can go on waiting.
    pub(crate) fn may_pass(&self) -> bool {
        match self {
            Self::Referee(client::Error::Refused(problem)) => problem.code == "busy",
            Self::Referee(client::Error::Unreachable { .. } | client::Error::BadAnswer(_)) => true,
            _ => false,
        }
    }
}

/// What each of the rules says, in one sentence.
pub(crate) fn reasons(refusals: &[Refusal]) -> String {
    let reasons: Vec<String> =
        refusals.iter().map(|rule| format!("the rule {} refuses it: {}", rule.name, rule.why)).collect();
    reasons.join("; ")
}
