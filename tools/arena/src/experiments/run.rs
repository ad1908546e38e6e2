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

/// Changes whenever a seed comes to give another game, so that results from before are not reused.
const SIMULATION: u32 = 1;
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

/// Games that this run has played, and that it now expects to play in all.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// An experiment in a run.
struct Series<'a> {
    experiment: &'a Experiment,
    /// Stands for all that decides its games, but their seeds.
    key: String,
    known: HashMap<u64, Outcome>,
    outcomes: Vec<Outcome>,
}

impl Run<'_> {
    fn series<'e>(&self, experiment: &'e Experiment) -> Series<'e> {
        let (sides, model) = (&experiment.sides, self.tools.writer.model().map(model::Model::name));
        let uci = self.tools.uci.as_ref().filter(|_| sides.iter().any(|side| side.uses(Kind::Uci)));
        let uci = uci.map(|uci| (uci.program.to_string_lossy(), uci.nodes));
        let all = json!([SIMULATION, sides.white, sides.black, model, uci]).to_string();
        let key = blake3::hash(all.as_bytes()).to_hex()[..16].to_owned();
        let kept = std::fs::read(self.results_file(&key)).ok().filter(|_| !self.again).unwrap_or_default();
        // A line that an interruption cut short is no result, and its game is played again.
        let known = kept.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Outcome>(line).ok());
        Series { experiment, key, known: known.map(|outcome| (outcome.seed, outcome)).collect(), outcomes: Vec::new() }
    }

    fn results_file(&self, key: &str) -> PathBuf {
        self.cache.join("games").join(key).with_extension("jsonl")
    }

    /// The seed of an experiment's game. It is short enough to type after `referee play --seed`, and to survive JSON.
    fn seed_of(&self, series: &Series<'_>, game: u64) -> u64 {
        let sides = &series.experiment.sides;
        let hash = blake3::hash(format!("{} {} v {}", self.seed, sides.white, sides.black).as_bytes());
        hash.as_bytes()[..5].iter().fold(0, |seed, byte| seed << 8 | u64::from(*byte)) + game
    }

    /// Where a game's files go, from the report, if it is to have any.
    fn stem(&self, series: &Series<'_>, game: u64) -> Option<String> {
        (game < self.replays).then(|| format!("games/{}/{}", series.key, self.seed_of(series, game)))
    }

    fn cached<'s>(&self, series: &'s Series<'_>, game: u64) -> Option<&'s Outcome> {
        let has_files =
            || self.stem(series, game).is_none_or(|stem| self.out.join(stem).with_extension("html").exists());
        series.known.get(&self.seed_of(series, game)).filter(|_| has_files())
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
        self.stem(series, game).map(|stem| played.save(&self.out.join(stem))).transpose()?;
        let (path, line) = (self.results_file(&series.key), format!("\n{}", json!(played.outcome)));
        let file = std::fs::create_dir_all(self.cache.join("games"))
            .and_then(|()| OpenOptions::new().append(true).create(true).open(&path));
        file.and_then(|mut file| file.write_all(line.as_bytes())).map_err(|error| Error::Write(path, error))?;
        Ok(played.outcome)
    }

    /// How many games an experiment is to have, by those so far. It depends on no timing, and so neither does a result.
    fn wanted(&self, series: &Series<'_>) -> u64 {
        let played = series.outcomes.len() as u64;
        self.games.unwrap_or_else(|| match score::games_needed(counts(&series.outcomes), series.experiment.precision) {
            _ if played == 0 => PILOT,
            needed if needed > played => needed.next_multiple_of(10),
            _ => played,
        })
    }

    /// Plays what is not in the cache yet.
    pub fn all(&self, experiments: &[Experiment], progress: Progress<'_>) -> Result<Results, Error> {
        let mut all: Vec<Series<'_>> = experiments.iter().map(|experiment| self.series(experiment)).collect();
        let done = AtomicU64::new(0);
        loop {
            let games = |(place, series): (usize, &Series<'_>)| {
                (series.outcomes.len() as u64..self.wanted(series)).map(move |game| (place, game))
            };
            let round: Vec<(usize, u64)> = all.iter().enumerate().flat_map(games).collect();
            if round.is_empty() {
                break;
            }
            let missing: Vec<_> =
                round.iter().filter(|(place, game)| self.cached(&all[*place], *game).is_none()).collect();
            let total = done.load(Ordering::Relaxed) + missing.len() as u64;
            let played = on_threads(self.jobs, &missing, |(place, game)| {
                self.play(&all[*place], *game).inspect(|_| progress(done.fetch_add(1, Ordering::Relaxed) + 1, total))
            })?;
            for ((place, _), outcome) in missing.into_iter().zip(played) {
                all[*place].known.insert(outcome.seed, outcome);
            }
            for (place, game) in round {
                let outcome = all[place].known[&self.seed_of(&all[place], game)].clone();
                all[place].outcomes.push(outcome);
            }
        }
        let row = |series: Series<'_>| {
            let replays = (0..series.outcomes.len() as u64)
                .map_while(|game| self.stem(&series, game))
                .map(|stem| stem + ".html")
                .collect();
            Row::new(series.experiment, series.outcomes, replays)
        };
        Ok(Results::new(self.tools.writer.credit(), self.seed, done.into_inner(), all.into_iter().map(row).collect()))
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
