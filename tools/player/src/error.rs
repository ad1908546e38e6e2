//! Why a machine did not move.

use engine::UciError;

/// The most times that a language model is asked for one move.
pub(crate) const TRIES: usize = 3;

/// Why a machine did not move. The game is as it was.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Referee(#[from] client::Error),
    #[error(transparent)]
    Uci(#[from] UciError),
    #[error(transparent)]
    Model(#[from] model::Error),
    #[error("the model gave no legal move in {TRIES} tries ({why})")]
    NoMove { why: String },
}

/// Whether `error` says that the referee did not answer, be it to a machine or to anyone else.
pub fn referee_is_away(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(client::Error::Unreachable { .. }))
        || matches!(error.downcast_ref(), Some(Error::Referee(client::Error::Unreachable { .. })))
}
