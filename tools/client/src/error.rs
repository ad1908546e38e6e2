//! What can go wrong in talking to a referee.

use contract_lang::analysis::Review;
use ledger::Rejection;
use wire::Problem;
use wording::printable;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The referee said no.
    #[error(transparent)]
    Refused(#[from] Box<Problem>),
    /// No referee would take this, so it was not sent.
    #[error(transparent)]
    Invalid(#[from] Rejection),
    /// No answer came. A commit may or may not have been accepted; sending it again is safe, and tells which.
    #[error("cannot reach the referee at {url} ({cause}); check the URL, and that `referee serve` is running")]
    Unreachable {
        /// The referee's URL.
        url: String,
        /// What happened instead.
        cause: String,
    },
    /// The answer is not what a referee would say.
    #[error("the answer makes no sense ({}); check that the URL is a referee's", printable(.0))]
    BadAnswer(String),
    /// The draft adds a rule or changes keys, and was not signed. The review says what it would do.
    #[error("the draft changes who decides, and was not signed{}", findings_of(.0))]
    NeedsConsent(Box<Review>),
}

impl Error {
    /// The referee's answer, if it refused.
    pub fn problem(&self) -> Option<&Problem> {
        if let Self::Refused(problem) = self { Some(problem) } else { None }
    }
}

/// The message of each finding, after a semicolon.
fn findings_of(review: &Review) -> String {
    review.findings.iter().map(|finding| format!("; {}", finding.message)).collect()
}
