//! The time to write the marked list: the legal moves of a position, each with marks that say what it does.

use std::hint::black_box;
use std::time::Instant;

use referee::chess::{Board, Ending};
use shakmaty::Position;

use crate::figure::Figure;
use crate::timing::median;

const GAMES: u64 = 20;
const PLIES: usize = 120;
/// Each position is timed this often, and its median counts.
const RUNS: usize = 15;

/// Finds the slowest position in some games by the built-in engine.
pub fn measure() -> Figure {
    let mut times = Vec::new();
    for seed in 0..GAMES {
        let mut board = Board::default();
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..PLIES {
            let Some(next) = engine::good(board.position(), &board.position().legal_moves(), &mut rng) else { break };
            if Ending::automatic(&board).is_some() {
                break;
            }
            times.push(median((0..RUNS).map(|_| microseconds_for_list(&board)).collect()));
            board.play(next);
        }
    }
    let positions = times.len();
    let slowest = times.iter().copied().fold(0.0, f64::max);
    let work = format!("the marked list, the slowest of {positions} positions (the median is {:.0} µs)", median(times));
    Figure::time(work, slowest, "µs", 100.0)
}

fn microseconds_for_list(board: &Board) -> f64 {
    let started = Instant::now();
    black_box(black_box(board).marked_list());
    started.elapsed().as_secs_f64() * 1e6
}
