//! Two plies, then captures for up to four more. The pruning is exact: it changes no score that is used.

use chess::value;
use shakmaty::{Bitboard, Chess, Color, Move, MoveList, Position, Rank, Role};

const CAPTURE_PLIES: u8 = 4;
/// A move that is this close to the best, in centipawns, is as good.
const MARGIN: i32 = 20;
const MATE: i32 = 100_000;
const UNBOUNDED: i32 = 2 * MATE;
/// The middle 36, 16 and 4 squares. A pawn, knight or bishop gains for each of these that it stands in.
const RINGS: [Bitboard; 3] = [Bitboard(0x007e_7e7e_7e7e_7e00), Bitboard(0x0000_3c3c_3c3c_0000), Bitboard::CENTER];
/// That gain, and a pawn's for each rank that it has advanced.
const STEP: i32 = 5;

fn worth(position: &Chess, side: Color) -> i32 {
    let (board, own) = (position.board(), position.board().by_color(side));
    let count = |squares: Bitboard| (squares & own).count() as i32;
    let material: i32 = Role::ALL.into_iter().map(|role| value(role) * count(board.by_role(role))).sum();
    let centre: i32 =
        RINGS.into_iter().map(|ring| count(ring & (board.pawns() | board.knights() | board.bishops()))).sum();
    let home = side.fold_wb(Rank::Second, Rank::Seventh);
    let advance: u32 = (board.pawns() & own).into_iter().map(|square| square.rank().distance(home)).sum();
    material + STEP * (centre + advance as i32)
}

/// For the side to move.
fn evaluate(position: &Chess) -> i32 {
    worth(position, position.turn()) - worth(position, !position.turn())
}

fn after(position: &Chess, m: Move) -> Chess {
    let mut next = position.clone();
    next.play_unchecked(m);
    next
}

/// The most valuable victim first, and for each the cheapest attacker.
fn ordered(mut moves: MoveList) -> MoveList {
    moves.sort_unstable_by_key(|m| m.capture().map_or(0, |victim| m.role() as i32 - value(victim)));
    moves
}

/// The best that one of `moves` gives, within the bounds, where `score` values a position for its side to move.
fn maximum(
    position: &Chess,
    moves: MoveList,
    (mut low, high): (i32, i32),
    score: impl Fn(&Chess, (i32, i32)) -> i32,
) -> i32 {
    for m in ordered(moves) {
        low = low.max(-score(&after(position, m), (-high, -low)));
        if low >= high {
            break;
        }
    }
    low
}

/// The side to move may capture, or leave things as they are.
fn captures(position: &Chess, (low, high): (i32, i32), plies: u8) -> i32 {
    if position.is_check() && position.legal_moves().is_empty() {
        return -MATE + i32::from(1 + CAPTURE_PLIES - plies);
    }
    let standing = evaluate(position);
    if plies == 0 || standing >= high {
        return standing;
    }
    maximum(position, position.capture_moves(), (low.max(standing), high), |next, bounds| {
        captures(next, bounds, plies - 1)
    })
}

/// The score of a move for its side. It is exact between the bounds, and otherwise on the right side of them.
fn score(position: &Chess, m: Move, (low, high): (i32, i32)) -> i32 {
    let next = after(position, m);
    match next.legal_moves() {
        replies if replies.is_empty() => MATE * i32::from(next.is_check()),
        replies => -maximum(&next, replies, (-high, -low), |next, bounds| captures(next, bounds, CAPTURE_PLIES)),
    }
}

fn best_with_score(position: &Chess, moves: &[Move]) -> Option<(Move, i32)> {
    ordered(moves.iter().copied().collect()).into_iter().fold(None, |found, m| {
        let low = found.map_or(-UNBOUNDED, |(_, best)| best);
        Some((m, score(position, m, (low, UNBOUNDED)))).filter(|(_, score)| *score > low).or(found)
    })
}

/// The best of some legal moves.
pub fn best(position: &Chess, moves: &[Move]) -> Option<Move> {
    best_with_score(position, moves).map(|(m, _)| m)
}

/// The worst of some legal moves.
pub fn worst(position: &Chess, moves: &[Move]) -> Option<Move> {
    let found = moves.iter().fold(None, |found, m| {
        let high = found.map_or(UNBOUNDED, |(_, worst)| worst);
        Some((*m, score(position, *m, (-UNBOUNDED, high)))).filter(|(_, score)| *score < high).or(found)
    });
    found.map(|(m, _)| m)
}

/// Any of those legal moves that are within 20 centipawns of the best of them, each as likely as the next.
pub fn good(position: &Chess, moves: &[Move], rng: &mut fastrand::Rng) -> Option<Move> {
    let ((top, best), mut shuffled) = (best_with_score(position, moves)?, moves.to_vec());
    let least = best - MARGIN;
    rng.shuffle(&mut shuffled);
    shuffled.into_iter().find(|m| *m == top || score(position, *m, (least - 1, least)) >= least)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use chess::{Board, uci};

    use super::*;

    /// The same search with no pruning. `ply` counts from the position after the move that is being scored.
    fn plain(position: &Chess, ply: u8) -> i32 {
        let moves = position.legal_moves();
        let deeper = moves.iter().filter(|m| ply == 0 || (m.is_capture() && ply <= CAPTURE_PLIES));
        let scores = deeper.map(|m| -plain(&after(position, *m), ply + 1));
        match position.is_checkmate() {
            true => -MATE + i32::from(ply),
            false => scores.chain((ply > 0).then(|| evaluate(position))).max().unwrap_or(0),
        }
    }

    #[test]
    fn pruning_changes_no_choice() {
        let (rng, mut position) = (&mut fastrand::Rng::with_seed(5), Chess::default());
        for _ in 0..150 {
            let moves = position.legal_moves();
            let exact = |m: Move| -plain(&after(&position, m), 0);
            let scores: Vec<i32> = moves.iter().map(|m| exact(*m)).collect();
            assert_eq!(best(&position, &moves).map(exact), scores.iter().copied().max());
            assert_eq!(worst(&position, &moves).map(exact), scores.iter().copied().min());
            let top = scores.iter().max().unwrap_or(&0);
            let near: HashSet<Move> =
                moves.iter().zip(&scores).filter(|(_, score)| top - **score <= 20).map(|(m, _)| *m).collect();
            assert_eq!((0..15 * near.len()).filter_map(|_| good(&position, &moves, rng)).collect::<HashSet<_>>(), near);
            position = rng.choice(moves).map_or_else(Chess::default, |m| after(&position, m));
        }
    }

    #[test]
    fn it_mates_and_sees_a_recapture() {
        let choice = |fen, choose: fn(&Chess, &[Move]) -> Option<Move>| {
            let board = Board::from_fen(fen).unwrap();
            uci(choose(board.position(), &board.position().legal_moves()).unwrap())
        };
        assert_eq!(choice("6k1/5ppp/8/8/8/1q6/2P5/R5K1 w - - 0 1", best), "a1a8");
        assert_eq!(choice("4k3/8/2p5/3p3n/8/8/8/3QK3 w - - 0 1", best), "d1h5");
        assert_eq!(choice("4k3/8/8/8/2p5/8/8/3RK3 w - - 0 1", worst), "d1d3");
    }
}
