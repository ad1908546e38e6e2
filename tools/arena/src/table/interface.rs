//! What a simulation needs of a referee, whether that runs in this process or elsewhere.

use chess::{Agent as Piece, Ending};
use contract_lang::{Contract, Refusal};
use ledger::{Commit, CommitId, Envelope, LogId, PublicKey};
use shakmaty::Color;

use crate::Error;

/// The referee's answer to a commit.
pub enum Answer {
    /// The commit was accepted. If it ended the game, this is how.
    Accepted(Option<Ending>),
    /// These rules refused the commit. The list is empty if a rival commit was accepted first.
    Refused(Vec<Refusal>),
}

/// What a referee has of a finished game.
pub struct Records {
    pub export: String,
    pub pgn: String,
    pub key: PublicKey,
}

/// A referee with a game on it, and the agents' keys.
pub trait Table {
    /// The game's log.
    fn log(&self) -> LogId;

    /// Submits a side's first commit.
    fn found(&mut self, envelope: Envelope) -> Result<(), Error>;

    /// Has `signers` sign `commit`, and submits it.
    fn send(&mut self, side: Color, commit: &Commit, signers: &[Piece]) -> Result<Answer, Error>;

    /// A side's contract, whose head is `head`.
    fn contract(&self, side: Color, head: CommitId) -> Result<Contract, Error>;

    /// Waits for the side to move to forfeit.
    fn run_out_the_clock(&mut self) -> Result<Ending, Error>;

    /// What the referee has of the game, once that is over.
    fn records(&self) -> Result<Records, Error>;
}

/// The ending in a ruling or a status.
pub fn ending_in(ruling: serde_json::Value) -> Option<Ending> {
    serde_json::from_value(ruling).ok()
}
