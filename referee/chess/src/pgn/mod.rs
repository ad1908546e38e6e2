//! PGN, the usual file format for games of chess. A game is a list of tags like `[White "Name"]`, and then its moves.
//!
//! Reading has three steps: `scan` cuts the text into tokens, `split` finds the games among those, and `read` plays one.
//! A parser library is not used, since those pass over what they do not know and cannot say on which line that was.

mod error;
mod read;
mod scan;
mod spelling;
mod split;
mod write;

pub use error::{PgnError, PgnFault};
pub use read::{RecordedGame, read_pgn};
pub use write::pgn;
