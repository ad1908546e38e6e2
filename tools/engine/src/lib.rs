//! Choosing a chess move: with a small search of its own, or by asking a UCI engine.

mod evaluation;
mod search;
mod uci;

pub use search::{best, good, worst};
use shakmaty::Position;
pub use uci::{Uci, UciError, UciSettings};

/// The built-in engine's move, which varies from game to game.
pub fn choose(board: &chess::Board) -> Option<shakmaty::Move> {
    let position = board.position();
    good(position, &position.legal_moves(), &mut fastrand::Rng::new())
}
