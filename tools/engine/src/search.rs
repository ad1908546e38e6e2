//! A search of one move and the reply to it, and then of up to four more captures.
//!
//! It is an alpha-beta search, which skips the moves that cannot matter. That pruning changes no score that is used.

use chess::value;
use shakmaty::{Chess, Move, MoveList, Position};

use crate::evaluation::evaluate;

const CAPTURE_PLIES: u8 = 4;
/// A move that is this close to the best, in centipawns, is as good.
const MARGIN: i32 = 20;
const MATE: i32 = 100_000;
/// This is beyond every score.
const UNBOUNDED: i32 = 2 * MATE;

/// The scores that matter to a search. A score inside the window is exact. Of any other, the search only finds on which
/// side of the window it lies.
#[derive(Clone, Copy)]
struct Window {
    low: i32,
    high: i32,
}

impl Window {
    /// The same window as the other side sees it, since one side's gain is the other's loss.
    fn for_opponent(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

/// The best of some legal moves.
pub fn best(position: &Chess, moves: &[Move]) -> Option<Move> {
    best_with_score(position, moves).map(|(best_move, _)| best_move)
}

/// The worst of some legal moves.
pub fn worst(position: &Chess, moves: &[Move]) -> Option<Move> {
    let mut worst_move = None;
    let mut worst_score = UNBOUNDED;
    for &candidate in moves {
        let score = score_move(position, candidate, Window { low: -UNBOUNDED, high: worst_score });
        if score < worst_score {
            worst_move = Some(candidate);
            worst_score = score;
        }
    }
    worst_move
}

/// Any of those legal moves that are within 20 centipawns of the best of them, each as likely as the next.
pub fn good(position: &Chess, moves: &[Move], rng: &mut fastrand::Rng) -> Option<Move> {
    let (best_move, best_score) = best_with_score(position, moves)?;
    let least = best_score - MARGIN;
    // It only matters whether a move reaches that score, so the window can be as narrow as possible.
    let window = Window { low: least - 1, high: least };
    let mut shuffled = moves.to_vec();
    rng.shuffle(&mut shuffled);
    shuffled.into_iter().find(|&candidate| candidate == best_move || score_move(position, candidate, window) >= least)
}

pub(crate) fn best_with_score(position: &Chess, moves: &[Move]) -> Option<(Move, i32)> {
    let mut best_move = None;
    let mut best_score = -UNBOUNDED;
    for candidate in ordered(moves.iter().copied().collect()) {
        let score = score_move(position, candidate, Window { low: best_score, high: UNBOUNDED });
        if score > best_score {
            best_move = Some(candidate);
            best_score = score;
        }
    }
    Some((best_move?, best_score))
}

/// The score of a move for the side that makes it.
fn score_move(position: &Chess, m: Move, window: Window) -> i32 {
    let next = after(position, m);
    let replies = next.legal_moves();
    if replies.is_empty() {
        return if next.is_check() { MATE } else { 0 };
    }
    -best_score_among(&next, replies, window.for_opponent(), CAPTURE_PLIES)
}

/// The score of the best of `moves`, each of which may be followed by `capture_plies` captures.
fn best_score_among(position: &Chess, moves: MoveList, mut window: Window, capture_plies: u8) -> i32 {
    for m in ordered(moves) {
        let score = -score_captures(&after(position, m), window.for_opponent(), capture_plies);
        window.low = window.low.max(score);
        if window.low >= window.high {
            break;
        }
    }
    window.low
}

/// The score for the side to move, which may capture or leave things as they are.
fn score_captures(position: &Chess, mut window: Window, plies_left: u8) -> i32 {
    if position.is_check() && position.legal_moves().is_empty() {
        // To be mated later is less bad.
        return -MATE + i32::from(1 + CAPTURE_PLIES - plies_left);
    }
    let without_capture = evaluate(position);
    if plies_left == 0 || without_capture >= window.high {
        return without_capture;
    }
    window.low = window.low.max(without_capture);
    best_score_among(position, position.capture_moves(), window, plies_left - 1)
}

/// Puts the most valuable victim first, and for each the cheapest attacker. Trying strong moves early prunes more.
fn ordered(mut moves: MoveList) -> MoveList {
    moves.sort_unstable_by_key(|m| m.capture().map_or(0, |victim| m.role() as i32 - value(victim)));
    moves
}

fn after(position: &Chess, m: Move) -> Chess {
    let mut next = position.clone();
    next.play_unchecked(m);
    next
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use chess::{Board, uci};

    use super::*;

    /// The same search with no pruning. `ply` counts from the position after the move that is being scored.
    fn plain(position: &Chess, ply: u8) -> i32 {
        if position.is_checkmate() {
            return -MATE + i32::from(ply);
        }
        let moves = position.legal_moves();
        let deeper = moves.iter().filter(|m| ply == 0 || (m.is_capture() && ply <= CAPTURE_PLIES));
        let scores = deeper.map(|m| -plain(&after(position, *m), ply + 1));
        let without_capture = (ply > 0).then(|| evaluate(position));
        scores.chain(without_capture).max().unwrap_or(0)
    }

    #[test]
    fn pruning_changes_no_choice() {
        let rng = &mut fastrand::Rng::with_seed(5);
        let mut position = Chess::default();
        for _ in 0..150 {
            let moves = position.legal_moves();
            let exact = |m: Move| -plain(&after(&position, m), 0);
            let scores: Vec<i32> = moves.iter().map(|m| exact(*m)).collect();
            assert_eq!(best(&position, &moves).map(exact), scores.iter().copied().max());
            assert_eq!(worst(&position, &moves).map(exact), scores.iter().copied().min());
            let top = scores.iter().max().unwrap_or(&0);
            let near: HashSet<Move> =
                moves.iter().zip(&scores).filter(|(_, score)| top - **score <= 20).map(|(m, _)| *m).collect();
            let chosen: HashSet<Move> = (0..15 * near.len()).filter_map(|_| good(&position, &moves, rng)).collect();
            assert_eq!(chosen, near);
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
