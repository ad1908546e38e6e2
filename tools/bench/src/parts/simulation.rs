//! Simulated games: what one costs, and what more cores bring.

use std::path::Path;

use anyhow::Result;
use arena::experiments::{self, BUILT_IN, Experiment, Run};
use arena::{Setup, Side, Tools, Venue, Way};
use contract_lang::Source;
use shakmaty::ByColor;

use crate::figure::{Figure, Target};
use crate::timing::microseconds;

const PRESET_GAMES: u64 = 32;
const GAMES_PER_EXPERIMENT: u64 = 8;

pub fn measure(folder: &Path) -> Result<[Figure; 2]> {
    let work = "a simulated game between two preset contracts, on one core".into();
    let one_game = Figure::time(work, milliseconds_per_game()?, "ms", 250.0);

    let cores = rayon::current_num_threads();
    let (_name, text) = BUILT_IN[0];
    let published = experiments::read(&Source::new("", text))?;
    let rate_on_all_cores = games_a_minute(folder, &published, cores)?;
    let rate_on_one_core = games_a_minute(folder, &published, 1)?;
    let scaling = Figure {
        work: format!("games of the published experiments, {cores} jobs"),
        value: rate_on_all_cores,
        unit: "a minute",
        reference: rate_on_one_core * cores as f64,
        against: format!("{cores} times the rate of one job"),
        target: Some(Target::AtLeast(0.85)),
    };
    Ok([one_game, scaling])
}

/// Two preset contracts make the most costly of the usual games: it is long, and sixteen keys sign every move.
fn milliseconds_per_game() -> Result<f64> {
    let tools = Tools::default();
    let sides = ByColor::new_with(|_| Side { way: Way::Preset, ..Side::default() });
    let time = microseconds(|| {
        for seed in 0..PRESET_GAMES {
            arena::play(&Setup { seed, sides: sides.clone() }, &tools, &Venue::Here, &mut |_, _| ())?;
        }
        Ok(())
    })?;
    Ok(time / 1000.0 / PRESET_GAMES as f64)
}

fn games_a_minute(folder: &Path, experiments: &[Experiment], jobs: usize) -> Result<f64> {
    let run = Run {
        games: Some(GAMES_PER_EXPERIMENT),
        seed: 1,
        jobs,
        replays: 0,
        again: true,
        audit: false,
        cache: folder,
        out: folder,
        tools: &Tools::default(),
    };
    let time = microseconds(|| {
        run.all(experiments, &|_, _| ())?;
        Ok(())
    })?;
    let games = experiments.len() as u64 * GAMES_PER_EXPERIMENT;
    Ok(60e6 * games as f64 / time)
}
