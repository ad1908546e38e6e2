//! The time that the marked list of legal moves takes, as text.

use std::hint::black_box;
use std::time::Instant;

use referee::chess::{Board, Ending};
use shakmaty::Position;

use super::{Figure, Target, median};

const GAMES: u64 = 20;
const PLIES: usize = 120;
/// Each position is timed this often, and its median counts.
const RUNS: usize = 15;

/// The slowest position of some games by the built-in engine.
pub fn measure() -> Figure {
    let mut times = Vec::new();
    for seed in 0..GAMES {
        let (mut board, mut rng) = (Board::default(), fastrand::Rng::with_seed(seed));
        for _ in 0..PLIES {
            let next = engine::good(board.position(), &board.position().legal_moves(), &mut rng);
            let Some(m) = next.filter(|_| Ending::automatic(&board).is_none()) else { break };
            let once = |_| {
                let started = Instant::now();
                black_box(black_box(&board).marked_list());
                started.elapsed().as_secs_f64() * 1e6
            };
            times.push(median((0..RUNS).map(once).collect()));
            board.play(m);
        }
    }
    Figure {
        work: format!(
            "the marked list, the slowest of {} positions (the median is {:.0} µs)",
            times.len(),
            median(times.clone())
        ),
        value: times.into_iter().fold(0.0, f64::max),
        unit: "µs",
        reference: 100.0,
        against: "the time allowed".into(),
        target: Some(Target::AtMost(1.0)),
    }
}
