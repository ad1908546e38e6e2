//! PGN, the usual file format for games of chess. A game is a list of tags like `[White "Name"]`, and then its moves.

mod error;
mod read;
mod tidy;
mod write;

pub use error::PgnError;
pub use read::{RecordedGame, read_pgn};
pub use write::pgn;
