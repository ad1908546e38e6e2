//! What the board is told when it starts.

use std::path::PathBuf;

use anyhow::Result;
use ledger::SecretKey;
use player::{Link, Remote, Spec};
use shakmaty::Color;

/// What the board shows first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// The game that the link names, or else the last one that was open. If there is neither, the board begins a game
    /// as White at the person's own referee, and shows the list of games at any other.
    Resume,
    /// A new game, on this side.
    New(Color),
    /// The list of games.
    Browse,
}

/// Who the person plays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Against {
    /// Each game goes on with the machine that last played it. The first game is against the built-in engine.
    Usual,
    /// This machine.
    Machine(Spec),
    /// In a new game, whoever takes the invitation to a table.
    Guest,
}

/// Everything that the board needs.
pub struct Settings {
    /// Where the keys of the person and the machine are kept, and what was played last.
    pub folder: PathBuf,
    /// Reaches the referee. It is called again whenever that has stopped answering.
    pub connect: Box<dyn Fn() -> Result<Remote> + Send>,
    /// The link that the person gave, if the referee is not their own.
    pub link: Option<Link>,
    /// Keys to sign with instead of the folder's.
    pub keys: Vec<SecretKey>,
    /// What the person is called in new games.
    pub name: String,
    /// Their opponent.
    pub against: Against,
    /// What to show first.
    pub start: Start,
}
