//! Why a referee did not do what was asked.

use ledger::store::StoreError;
use ledger::{LogId, Rejection};

/// Why a referee did not do what was asked.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The request is refused.
    #[error(transparent)]
    Rejected(#[from] Rejection),
    /// The referee has no such log.
    #[error("{}", no_log(.0))]
    NoLog(LogId),
    /// The store is a copy, and nothing has shown yet that it has all of this log.
    #[error(
        "{} is read-only, because this referee runs on a copy that may lack entries; its operator can check it with \
         `referee restore` or a witness",
        .0.in_words()
    )]
    ReadOnly(LogId),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

fn no_log(log: &LogId) -> String {
    if *log == LogId::REGISTER {
        return "this referee keeps no register".to_owned();
    }
    format!("this referee has no log {log}; check the id, and that this is the referee that created it")
}

impl Error {
    /// The code that a client is given for it.
    pub(super) fn code(&self) -> &'static str {
        match self {
            Self::Rejected(rejection) => rejection.code(),
            Self::NoLog(_) => "not_found",
            Self::Store(_) | Self::ReadOnly(_) => "busy",
        }
    }
}
