//! Simulated games: what one costs, and what more cores bring.

use anyhow::Result;
use arena::experiments::{BUILT_IN, Run, read};
use arena::{Setup, Side, Tools, Venue, Way};
use contract_lang::Source;
use shakmaty::ByColor;

use super::{Figure, Target, microseconds};

const SEEDS: u64 = 32;
const GAMES_EACH: u64 = 8;

pub fn measure(folder: &std::path::Path) -> Result<[Figure; 2]> {
    // The dearest usual game: it is long, and sixteen keys sign every move.
    let (tools, sides) = (Tools::default(), ByColor::new_with(|_| Side { way: Way::Preset, ..Side::default() }));
    let play =
        |seed| arena::play(&Setup { seed, sides: sides.clone() }, &tools, &Venue::Here, &mut |_, _| ()).map(drop);
    let each = microseconds(|| Ok((0..SEEDS).try_for_each(play)?))? / 1000.0 / SEEDS as f64;

    let (cores, published) = (rayon::current_num_threads(), read(&Source::new("", BUILT_IN[0].1))?);
    let rate = |jobs| -> Result<f64> {
        let (cache, out, games) = (folder, folder, Some(GAMES_EACH));
        let run =
            Run { games, seed: 1, jobs, replays: 0, again: true, audit: false, cache, out, tools: &Tools::default() };
        let time = microseconds(|| Ok(run.all(&published, &|_, _| ()).map(drop)?))?;
        Ok(60e6 * (published.len() as u64 * GAMES_EACH) as f64 / time)
    };
    Ok([
        Figure {
            work: "a simulated game between two preset contracts, on one core".into(),
            value: each,
            unit: "ms",
            reference: 250.0,
            against: "the time allowed".into(),
            target: Some(Target::AtMost(1.0)),
        },
        Figure {
            work: format!("games of the published experiments, {cores} jobs"),
            value: rate(cores)?,
            unit: "a minute",
            reference: rate(1)? * cores as f64,
            against: format!("{cores} times the rate of one job"),
            target: Some(Target::AtLeast(0.85)),
        },
    ])
}
