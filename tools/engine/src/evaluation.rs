//! How good a position looks without a search. Scores are in centipawns, which are hundredths of a pawn.

use chess::value;
use shakmaty::{Bitboard, Chess, Color, Position, Rank, Role};

/// The middle 36, 16 and 4 squares.
const RINGS: [Bitboard; 3] = [Bitboard(0x007e_7e7e_7e7e_7e00), Bitboard(0x0000_3c3c_3c3c_0000), Bitboard::CENTER];
/// What a pawn, knight or bishop gains for each ring that it stands in, and a pawn for each rank that it has advanced.
const BONUS: i32 = 5;

/// The lead of the side to move.
pub(crate) fn evaluate(position: &Chess) -> i32 {
    worth(position, position.turn()) - worth(position, !position.turn())
}

fn worth(position: &Chess, side: Color) -> i32 {
    let board = position.board();
    let own = board.by_color(side);
    let count_own = |squares: Bitboard| (squares & own).count() as i32;
    let material: i32 = Role::ALL.into_iter().map(|role| value(role) * count_own(board.by_role(role))).sum();
    let light_pieces = board.pawns() | board.knights() | board.bishops();
    let centre: i32 = RINGS.into_iter().map(|ring| count_own(ring & light_pieces)).sum();
    let home = side.fold_wb(Rank::Second, Rank::Seventh);
    let advance: u32 = (board.pawns() & own).into_iter().map(|square| square.rank().distance(home)).sum();
    material + BONUS * (centre + advance as i32)
}
