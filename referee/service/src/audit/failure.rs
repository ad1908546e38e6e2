//! Why an audit did not pass.

use std::io;

use ledger::store::StoreError;
use ledger::{Fault, LogId};

/// Why an audit did not pass.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The log is not sound, or not the expected one.
    #[error("{}{fault}", .log.map(|log| format!("log {log}: ")).unwrap_or_default())]
    Unsound {
        /// Which log, where there are several.
        log: Option<LogId>,
        /// What is wrong with it.
        fault: Fault,
    },
    /// It could not be read, so nothing is known.
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Unsound { log: None, fault }
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Damaged(why) => Fault::whole(why).into(),
            other => io::Error::other(other).into(),
        }
    }
}
