//! What can go wrong in talking to a referee.

use contract_lang::Refusal;
use contract_lang::text::printable;
use ledger::Rejection;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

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
    #[error("the draft changes who decides, and was not signed{}", .0.findings.iter().map(|finding| format!("; {}", finding.message)).collect::<String>())]
    NeedsConsent(Box<contract_lang::analysis::Review>),
}

impl Error {
    /// The referee's answer, if it refused.
    pub fn problem(&self) -> Option<&Problem> {
        if let Self::Refused(problem) = self { Some(problem) } else { None }
    }
}

/// A referee's problem document.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{}", printable(.detail))]
pub struct Problem {
    /// The HTTP status.
    #[serde(default)]
    pub status: u16,
    /// A stable code, such as `rule_refused`.
    pub code: String,
    /// The cause and the fix.
    #[serde(default)]
    pub detail: String,
    /// The rules that refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Refusal>,
    /// All other members, such as `head` or `fen`.
    #[serde(flatten)]
    pub members: Map<String, Value>,
}
