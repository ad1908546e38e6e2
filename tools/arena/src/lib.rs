//! Two teams of sixteen agents play chess, each with its own way of keeping to a plan.
//!
//! Every move is a signed commit that a real referee judges, in this process or over HTTP. [`play`] runs one game, and
//! [`experiments`] many.

pub mod agents;
pub mod experiments;
mod faults;
mod game;
mod played;
mod side;
mod table;
mod team;
mod writer;

pub use faults::{Cause, Urge};
pub use game::{Setup, play};
pub use played::{Outcome, Played, Tally};
pub use side::{Cosigning, Kind, Side, Way};
pub use table::{Venue, notary};
pub use writer::Writer;

/// What a game may call on, besides the built-in engine.
#[derive(Default)]
pub struct Tools {
    /// Writes the retros' rules.
    pub writer: Writer,
    /// The engine of UCI agents and planners.
    pub uci: Option<engine::UciSettings>,
}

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

/// Writes a file whole or not at all, making its folder.
fn write(path: &std::path::Path, content: &str) -> Result<(), Error> {
    let written = std::fs::create_dir_all(ledger::files::folder_of(path))
        .and_then(|()| ledger::files::replace(path, content.as_bytes()));
    written.map_err(|error| Error::Write(path.to_owned(), error))
}
