//! Choosing a chess move: with a small search of its own, or by asking a UCI engine.

mod evaluation;
mod search;
mod uci;

pub use search::{best, good, worst};
use shakmaty::Position;
pub use uci::{Uci, UciError, UciSettings};

/// The built-in engine's move, which varies from game to game. It brings a position about for the third time only if
/// every other move leaves it behind, since that allows a draw to be claimed.
pub fn choose(board: &chess::Board) -> Option<shakmaty::Move> {
    let position = board.position();
    let (repeating, others): (Vec<_>, Vec<_>) = position.legal_moves().into_iter().partition(|legal| {
        let mut after = board.clone();
        after.play(*legal);
        after.repetitions() >= 3
    });
    let wants_draw =
        !repeating.is_empty() && search::best_with_score(position, &others).is_none_or(|(_, score)| score < 0);
    good(position, if wants_draw { &repeating } else { &others }, &mut fastrand::Rng::new())
}

#[cfg(test)]
mod tests {
    use chess::{Board, uci};

    use super::*;

    #[test]
    fn it_repeats_a_position_only_when_it_is_behind() {
        // White can bring the first position about for the third time, with Ka1.
        for (fen, repeats) in [("7k/8/8/8/8/5q2/8/K7 b - - 0 1", true), ("7k/8/8/8/8/5Q2/8/K7 b - - 0 1", false)] {
            let mut board = Board::from_fen(fen).unwrap();
            for text in "h8h7 a1b2 h7h8 b2a1 h8h7 a1b2 h7h8".split(' ') {
                board.play(board.legal_move(text).unwrap());
            }
            assert!((0..20).all(|_| (uci(choose(&board).unwrap()) == "b2a1") == repeats), "{fen}");
        }
    }
}
