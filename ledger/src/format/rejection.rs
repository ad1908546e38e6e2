//! Every reason for which a commit or a charter is not taken.

use contract_lang::{Denial, Refusal};
use serde_json::{Map, Value};
use wording::quoted;

use super::{CommitId, PublicKey};

/// Why a game refuses a commit. It also carries the reasons that only a log of version 2 has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Foul {
    /// A stable code, such as `illegal_move`.
    pub code: &'static str,
    /// The cause and the fix.
    pub detail: String,
    /// Further members for the error document, such as where the game stands.
    pub position: Map<String, Value>,
}

/// Why a commit or a charter is not taken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// It breaks the format.
    #[error("{at}: {why}")]
    Malformed {
        /// Where in the body, like `commit.actions[2]`.
        at: String,
        /// The fault and the fix.
        why: String,
    },
    /// It passes a limit.
    #[error("more than {limit} {what}; send less")]
    TooLarge {
        /// What there is too much of.
        what: &'static str,
        /// The most that there may be.
        limit: usize,
    },
    /// The log has no contract of this name.
    #[error("this log has no contract named {}; {hint}", quoted(.name))]
    NoContract {
        /// The name asked for.
        name: String,
        /// What it has instead.
        hint: String,
    },
    /// One of the signatures is not valid.
    #[error("the signature by {0} is not valid; sign `countersign/v1`, a newline, and the RFC 8785 form of the commit")]
    BadSignature(PublicKey),
    /// The parent is not the contract's head, which is given.
    #[error("the parent is not the contract's head, which is {}; draft the commit again on that head", head_or_null(.0))]
    StaleParent(Option<CommitId>),
    /// A first commit lacks the founder's signature.
    #[error("a contract's first commit needs the signature of its founder, {0}")]
    NotFounder(PublicKey),
    /// A commit in a game has no signature by a key of its contract.
    #[error("none of the signers is a key of this contract; sign with a key that its state holds")]
    NotAMember,
    /// The game refuses; or the commit is `expired`, `withdrawn` or `already_accepted`; or a decline has a
    /// `bad_signature`. [`Self::code`] tells which.
    #[error("{}", .0.detail)]
    Foul(Foul),
    /// Rules refuse.
    #[error("{}", Refusal::summary(.0))]
    Rules(Vec<Refusal>),
}

fn head_or_null(head: &Option<CommitId>) -> String {
    head.map_or("null".into(), |head| head.to_string())
}

impl Rejection {
    /// The stable name of this kind of rejection.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Malformed { .. } => "malformed",
            Self::TooLarge { .. } => "too_large",
            Self::NoContract { .. } => "not_found",
            Self::BadSignature(_) => "bad_signature",
            Self::StaleParent(_) => "stale_parent",
            Self::NotFounder(_) => "not_founder",
            Self::NotAMember => "not_a_member",
            Self::Foul(foul) => foul.code,
            Self::Rules(_) => "rule_refused",
        }
    }

    /// The rules that refuse; none if something else does.
    pub fn rules(&self) -> &[Refusal] {
        if let Self::Rules(refusals) = self { refusals } else { &[] }
    }

    /// A fault of the format at `at`.
    pub fn malformed(at: impl ToString, why: impl ToString) -> Self {
        Self::Malformed { at: at.to_string(), why: why.to_string() }
    }

    /// Refuses a `size` above `limit` as too large.
    pub fn unless_within(size: usize, limit: usize, what: &'static str) -> Result<(), Self> {
        if size > limit { Err(Self::TooLarge { what, limit }) } else { Ok(()) }
    }
}

/// The reasons that only a log of version 2 has.
impl Rejection {
    pub(crate) fn expired(expires: u64, time: u64) -> Self {
        let detail = format!(
            "the commit expired at {expires}, and the referee's time is {time} (in Unix milliseconds); draft it again"
        );
        Self::with_code("expired", detail, None)
    }

    pub(crate) fn withdrawn(key: PublicKey) -> Self {
        let detail = format!(
            "{key} has declined this commit; send it without that key's signature, or draft it again with a nonce"
        );
        Self::with_code("withdrawn", detail, Some(("key", key.to_string().into())))
    }

    /// `index` is that of the commit's entry, if the caller knows it.
    pub(crate) fn already_accepted(index: Option<u64>) -> Self {
        let detail = "the commit is in the log already, so it can be neither entered again nor declined".to_owned();
        Self::with_code("already_accepted", detail, index.map(|index| ("index", index.into())))
    }

    pub(crate) fn bad_decline_signature(key: PublicKey) -> Self {
        let detail = format!(
            "the signature by {key} is not valid for a decline; sign `countersign/decline/v1`, a newline, and the \
             RFC 8785 form of the commit"
        );
        Self::with_code("bad_signature", detail, Some(("key", key.to_string().into())))
    }

    fn with_code(code: &'static str, detail: String, member: Option<(&str, Value)>) -> Self {
        let position = member.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self::Foul(Foul { code, detail, position })
    }
}

impl From<Denial> for Rejection {
    fn from(denial: Denial) -> Self {
        match denial {
            Denial::Malformed(why) => Self::malformed("commit.actions", why),
            Denial::TooLarge { what, limit } => Self::TooLarge { what, limit },
            Denial::Refused(refusals) => Self::Rules(refusals),
        }
    }
}
