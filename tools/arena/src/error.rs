//! What can go wrong in a game or an experiment.

/// Why a game or an experiment did not finish.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    /// The settings ask for something that is not there.
    #[error("{0}")]
    Setup(String),
    #[error("cannot write {path}: {1}", path = .0.display())]
    Write(std::path::PathBuf, std::io::Error),
    #[error("the referee did not do as expected: {0}")]
    Unexpected(String),
    #[error(transparent)]
    Referee(#[from] referee::Error),
    #[error(transparent)]
    Rejected(#[from] ledger::Rejection),
    #[error(transparent)]
    Path(#[from] contract_lang::PathError),
    #[error(transparent)]
    Client(#[from] client::Error),
    #[error(transparent)]
    Model(#[from] model::Error),
    #[error(transparent)]
    Uci(#[from] engine::UciError),
}
