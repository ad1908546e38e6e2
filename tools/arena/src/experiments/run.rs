//! Playing experiments on many cores. Each result is kept as it comes, so a run can be stopped at any moment.

use std::collections::HashMap;
use std::fs::OpenOptions;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use referee::audit::{Expectations, audit_export};
use serde_json::json;

use super::results::{Results, Row, counts};
use super::{Experiment, score};
use crate::{Error, Kind, Outcome, Setup, Tools, Venue, play};

/// Raise this whenever a seed comes to give another game, so that results from before are not reused.
const SIMULATION_VERSION: u32 = 1;
/// A full run plays this many games before it judges how many it needs.
const PILOT: u64 = 100;

/// How to run experiments.
pub struct Run<'a> {
    /// The games of each; `None` for as many as its precision takes.
    pub games: Option<u64>,
    /// Varies all the games' seeds.
    pub seed: u64,
    /// Games played at once.
    pub jobs: usize,
    /// How many games of each experiment have their log, PGN and replay page written.
    pub replays: u64,
    /// Whether to play even the games whose results are in the cache.
    pub again: bool,
    /// Whether to audit the log of every game that is played.
    pub audit: bool,
    /// Where results are kept.
    pub cache: &'a Path,
    /// Where the report goes.
    pub out: &'a Path,
    /// What the games may call on.
    pub tools: &'a Tools,
}

/// Is called after each game, with how many this run has played and how many it now expects to play in all.
pub type OnGamePlayed<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// An experiment in a run.
struct Series<'a> {
    experiment: &'a Experiment,
    /// A hash of all that decides its games, except their seeds. It names their files.
    key: String,
    /// The outcomes in the cache and those of this run, by seed.
    known: HashMap<u64, Outcome>,
    /// The outcomes that count so far, in the order of their games.
    outcomes: Vec<Outcome>,
}

/// One game that a run needs.
#[derive(Clone, Copy)]
struct Fixture {
    /// The place of its series in the run.
    series: usize,
    /// Its number within that series.
    game: u64,
}

impl Run<'_> {
    fn series<'e>(&self, experiment: &'e Experiment) -> Series<'e> {
        let sides = &experiment.sides;
        let model = self.tools.writer.model().map(model::Model::name);
        let uci = self.tools.uci.as_ref().filter(|_| sides.iter().any(|side| side.uses(Kind::Uci)));
        let uci = uci.map(|uci| (uci.program.to_string_lossy(), uci.nodes));
        let all = json!([SIMULATION_VERSION, sides.white, sides.black, model, uci]).to_string();
        let key = blake3::hash(all.as_bytes()).to_hex()[..16].to_owned();
        let known = if self.again { HashMap::new() } else { self.kept_outcomes(&key) };
        Series { experiment, key, known, outcomes: Vec::new() }
    }

    /// The outcomes in the cache, by seed.
    fn kept_outcomes(&self, key: &str) -> HashMap<u64, Outcome> {
        let kept = std::fs::read(self.results_file(key)).unwrap_or_default();
        // A line that an interruption cut short is no result, and its game is played again.
        let outcomes =
            kept.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Outcome>(line).ok());
        outcomes.map(|outcome| (outcome.seed, outcome)).collect()
    }

    /// Adds an outcome to the cache.
    fn keep_outcome(&self, key: &str, outcome: &Outcome) -> Result<(), Error> {
        let path = self.results_file(key);
        let failed = |error| Error::Write(path.clone(), error);
        std::fs::create_dir_all(self.cache.join("games")).map_err(failed)?;
        let mut file = OpenOptions::new().append(true).create(true).open(&path).map_err(failed)?;
        // The line break comes first, so that a line that was cut short cannot spoil this one.
        let line = format!("\n{}", json!(outcome));
        file.write_all(line.as_bytes()).map_err(failed)
    }

    fn results_file(&self, key: &str) -> PathBuf {
        self.cache.join("games").join(key).with_extension("jsonl")
    }

    /// The seed of an experiment's game. It is short enough to type after `referee play --seed`, and to survive JSON.
    fn seed_of(&self, series: &Series<'_>, game: u64) -> u64 {
        let sides = &series.experiment.sides;
        let hash = blake3::hash(format!("{} {} v {}", self.seed, sides.white, sides.black).as_bytes());
        let first_seed = hash.as_bytes()[..5].iter().fold(0, |seed, byte| seed << 8 | u64::from(*byte));
        first_seed + game
    }

    /// The path of a game's files, without an ending and relative to the report, if it is to have any.
    fn stem(&self, series: &Series<'_>, game: u64) -> Option<String> {
        (game < self.replays).then(|| format!("games/{}/{}", series.key, self.seed_of(series, game)))
    }

    /// Whether a game need not be played: its outcome is known, and its files exist if it is to have any.
    fn is_cached(&self, series: &Series<'_>, game: u64) -> bool {
        series.known.contains_key(&self.seed_of(series, game))
            && self.stem(series, game).is_none_or(|stem| self.out.join(stem).with_extension("html").exists())
    }

    fn play(&self, series: &Series<'_>, game: u64) -> Result<Outcome, Error> {
        let setup = Setup { seed: self.seed_of(series, game), sides: series.experiment.sides.clone() };
        let played = play(&setup, self.tools, &Venue::Here, &mut |_, _| ())?;
        if self.audit {
            let audited =
                audit_export(Cursor::new(&played.export), &played.key, &Expectations::default(), &mut |_, _, _| ());
            audited.map_err(|failure| {
                Error::Unexpected(format!("the game of seed {} fails its audit: {failure}", setup.seed))
            })?;
        }
        if let Some(stem) = self.stem(series, game) {
            played.save(&self.out.join(stem))?;
        }
        self.keep_outcome(&series.key, &played.outcome)?;
        Ok(played.outcome)
    }

    /// How many games an experiment is to have, judging by those so far.
    ///
    /// This is asked only between rounds, so the answer does not depend on which games finish first.
    fn wanted(&self, series: &Series<'_>) -> u64 {
        if let Some(games) = self.games {
            return games;
        }
        let played = series.outcomes.len() as u64;
        if played == 0 {
            return PILOT;
        }
        let needed = score::games_needed(counts(&series.outcomes), series.experiment.precision);
        if needed > played { needed.next_multiple_of(10) } else { played }
    }

    /// The games that are wanted and do not count yet. The run is over when there are none.
    fn next_round(&self, all: &[Series<'_>]) -> Vec<Fixture> {
        let mut round = Vec::new();
        for (place, series) in all.iter().enumerate() {
            for game in series.outcomes.len() as u64..self.wanted(series) {
                round.push(Fixture { series: place, game });
            }
        }
        round
    }

    fn row(&self, series: Series<'_>) -> Row {
        let stems = (0..series.outcomes.len() as u64).map_while(|game| self.stem(&series, game));
        let replays = stems.map(|stem| stem + ".html").collect();
        Row::new(series.experiment, series.outcomes, replays)
    }

    /// Plays what is not in the cache yet.
    pub fn all(&self, experiments: &[Experiment], on_game_played: OnGamePlayed<'_>) -> Result<Results, Error> {
        let mut all: Vec<Series<'_>> = experiments.iter().map(|experiment| self.series(experiment)).collect();
        let done = AtomicU64::new(0);
        loop {
            let round = self.next_round(&all);
            if round.is_empty() {
                break;
            }
            let mut missing = round.clone();
            missing.retain(|fixture| !self.is_cached(&all[fixture.series], fixture.game));
            let total = done.load(Ordering::Relaxed) + missing.len() as u64;
            let played = on_threads(self.jobs, &missing, |fixture| {
                let outcome = self.play(&all[fixture.series], fixture.game)?;
                on_game_played(done.fetch_add(1, Ordering::Relaxed) + 1, total);
                Ok(outcome)
            })?;
            for (fixture, outcome) in missing.iter().zip(played) {
                all[fixture.series].known.insert(outcome.seed, outcome);
            }
            for fixture in round {
                let series = &mut all[fixture.series];
                let seed = self.seed_of(series, fixture.game);
                series.outcomes.push(series.known[&seed].clone());
            }
        }
        let rows = all.into_iter().map(|series| self.row(series)).collect();
        Ok(Results::new(self.tools.writer.credit(), self.seed, done.into_inner(), rows))
    }
}

/// `work` for each of `items`, in their order, or an error as soon as there is one.
/// It has a pool of its own, since an audit waits for the global one.
fn on_threads<T: Sync, R: Send>(
    jobs: usize,
    items: &[T],
    work: impl Fn(&T) -> Result<R, Error> + Sync,
) -> Result<Vec<R>, Error> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(jobs)
        .build()
        .map_err(|error| Error::Setup(format!("cannot start {jobs} jobs ({error}); ask for fewer")))?;
    pool.install(|| items.par_iter().with_max_len(1).map(&work).collect())
}
