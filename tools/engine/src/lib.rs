//! Choosing a chess move: with a small search of its own, or by asking a UCI engine.

mod search;
mod uci;

pub use search::{best, good, worst};
pub use uci::{Uci, UciError, UciSettings};

/// The built-in engine's move, which varies from game to game.
pub fn choose(board: &chess::Board) -> Option<shakmaty::Move> {
    good(board.position(), &shakmaty::Position::legal_moves(board.position()), &mut fastrand::Rng::new())
}
