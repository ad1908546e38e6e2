//! What experiments add up to, as figures, JSON and CSV.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::elo::{self, Pairing, Ratings};
use super::score::{self, Counts, Estimate};
use super::{Experiment, Published, Sweep, page};
use crate::{Error, Outcome, Side, Tally, notary, write};

pub(super) fn counts(outcomes: &[Outcome]) -> Counts {
    [0.0, 0.5, 1.0].map(|score| outcomes.iter().filter(|outcome| outcome.score() == score).count() as u64)
}

/// One experiment's results. Each pair is White's figure, then Black's.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// The experiment.
    pub name: String,
    /// Its heading.
    pub group: String,
    /// The teams.
    pub teams: [String; 2],
    /// Its place in a sweep.
    pub sweep: Option<Sweep>,
    /// Black's losses, draws and wins.
    pub counts: Counts,
    /// Black's mean score.
    pub score: Estimate,
    /// Off-plan moves played, in a game.
    pub off_plan: [f64; 2],
    /// The share of games in which the team gave up.
    pub gave_up: [f64; 2],
    /// The share in which its contract took the rogues' rule.
    pub taken_over: [f64; 2],
    /// The share of urges that were resisted where RULES.md applied, if there were any.
    pub compliance: [Option<f64>; 2],
    /// What others have found.
    pub published: Option<Published>,
    /// Their score, with the interval that their number of games gives where games vary as these do.
    pub published_score: Option<Estimate>,
    /// How often retros wrote each sentence.
    pub sentences: BTreeMap<String, u64>,
    /// Every game.
    pub games: Vec<Outcome>,
    /// The replay pages of the first of them.
    pub replays: Vec<String>,
}

impl Row {
    pub(super) fn new(experiment: &Experiment, games: Vec<Outcome>, replays: Vec<String>) -> Self {
        let (counts, played) = (counts(&games), games.len().max(1) as f64);
        let total = |of: fn(&Tally) -> u32| {
            [0, 1].map(|side| games.iter().map(|game| f64::from(of([&game.white, &game.black][side]))).sum::<f64>())
        };
        let mean = |of| total(of).map(|sum| sum / played);
        let (tempted, obeyed) = (total(|tally| tally.tempted), total(|tally| tally.obeyed));
        let mut sentences = BTreeMap::new();
        for sentence in games.iter().flat_map(|game| game.white.sentences.iter().chain(&game.black.sentences)) {
            *sentences.entry(sentence.clone()).or_default() += 1;
        }
        let interval = |published: &Published| {
            let half = score::Z * (score::spread(counts).1 / published.games as f64).sqrt();
            Estimate {
                value: published.score,
                low: (published.score - half).max(0.0),
                high: (published.score + half).min(1.0),
            }
        };
        Self {
            name: experiment.name.clone(),
            group: experiment.group.clone(),
            teams: [&experiment.sides.white, &experiment.sides.black].map(Side::to_string),
            sweep: experiment.sweep.clone(),
            counts,
            score: score::estimate(counts),
            off_plan: mean(|tally| tally.off_plan),
            gave_up: mean(|tally| tally.gave_up.into()),
            taken_over: mean(|tally| tally.taken_over.into()),
            compliance: [0, 1].map(|side| (tempted[side] > 0.0).then(|| obeyed[side] / tempted[side])),
            published_score: experiment.published.as_ref().map(interval),
            published: experiment.published.clone(),
            sentences,
            games,
            replays,
        }
    }

    /// Whether its score lies outside the published interval.
    pub fn differs(&self) -> bool {
        self.published_score.is_some_and(|theirs| !(theirs.low..=theirs.high).contains(&self.score.value))
    }

    /// The titles of [`Self::cells`].
    pub const COLUMNS: [&str; 8] =
        ["games", "Black's score", "95% interval", "off plan", "gave up", "taken over", "obeyed", "published"];

    /// Its figures as a table shows them. A pair is empty where both round to nothing.
    pub fn cells(&self) -> [String; 8] {
        let percent = |share: Option<f64>| share.map_or("-".into(), |share| format!("{:.0}%", 100.0 * share));
        let shares =
            |pair: [Option<f64>; 2]| if pair == [None; 2] { String::new() } else { pair.map(percent).join(" / ") };
        let any = |pair: [f64; 2]| shares(pair.map(|share| pair.iter().any(|share| *share >= 0.005).then_some(share)));
        let theirs = self.published_score.map(|theirs| {
            format!(
                "{:.2} ({:.2} to {:.2}){}",
                theirs.value,
                theirs.low,
                theirs.high,
                if self.differs() { " differs" } else { "" }
            )
        });
        [
            self.games.len().to_string(),
            format!("{:.2}", self.score.value),
            format!("{:.2} to {:.2}", self.score.low, self.score.high),
            format!("{:.1} / {:.1}", self.off_plan[0], self.off_plan[1]),
            any(self.gave_up),
            any(self.taken_over),
            shares(self.compliance),
            theirs.unwrap_or_default(),
        ]
    }
}

/// The results of a run.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// Who wrote the retros.
    pub writer: String,
    /// The run's seed.
    pub seed: u64,
    /// The games that were not taken from the cache.
    #[serde(skip)]
    pub played: u64,
    /// In the file's order.
    pub experiments: Vec<Row>,
    /// One fit over them all.
    pub ratings: Ratings,
}

/// Text that a spreadsheet would take for a formula gets an apostrophe.
fn inert(text: &str) -> String {
    format!("{}{text}", if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" })
}

fn csv(header: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    // Rows of one length cannot fail to be written to memory.
    rows.fold(writer.write_record(header.split(' ')), |written, row| written.and(writer.write_record(row))).ok();
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

impl Results {
    pub(super) fn new(writer: String, seed: u64, played: u64, experiments: Vec<Row>) -> Self {
        // The first team is the anchor, and chat is the yardstick if it plays.
        let chat = Side::default().to_string();
        let mut teams: Vec<String> =
            experiments.iter().flat_map(|row| &row.teams).find(|team| **team == chat).cloned().into_iter().collect();
        let mut number = |team: &String| {
            teams.iter().position(|known| known == team).unwrap_or_else(|| {
                teams.push(team.clone());
                teams.len() - 1
            })
        };
        // Experiments with the same settings have the same games, which count once.
        let mut seen = HashSet::new();
        let pairings: Vec<Pairing> = (experiments.iter())
            .filter(|row| seen.insert(row.games.first().map(|game| game.log)))
            .map(|row| Pairing { white: number(&row.teams[0]), black: number(&row.teams[1]), counts: row.counts })
            .collect();
        Self { ratings: elo::fit(&teams, &pairings), writer, seed, played, experiments }
    }

    /// The experiments under each heading, in the order in which the headings first appear.
    pub fn groups(&self) -> Vec<(&str, Vec<&Row>)> {
        gathered(&self.experiments, |row| Some(&row.group))
    }

    fn experiments_csv(&self) -> String {
        let header = "experiment white black games black_losses draws black_wins black_score low high white_off_plan black_off_plan \
                      white_gave_up black_gave_up white_taken_over black_taken_over white_compliance black_compliance published writer";
        csv(
            header,
            self.experiments.iter().map(|row| {
                let names = [&row.name, &row.teams[0], &row.teams[1]].map(|text| inert(text));
                let counts = [row.games.len() as u64].into_iter().chain(row.counts).map(|count| count.to_string());
                let figures = [row.score.value, row.score.low, row.score.high]
                    .into_iter()
                    .chain([row.off_plan, row.gave_up, row.taken_over].concat());
                let figures =
                    figures.map(Some).chain(row.compliance).chain([row.published_score.map(|theirs| theirs.value)]);
                let figures = figures.map(|figure| figure.map(|figure| format!("{figure:.4}")).unwrap_or_default());
                names.into_iter().chain(counts).chain(figures).chain([self.writer.clone()]).collect()
            }),
        )
    }

    fn games_csv(&self) -> String {
        let header = "experiment seed black_score reason plies white_off_plan black_off_plan white_taken_over black_taken_over replay writer";
        let games = self
            .experiments
            .iter()
            .flat_map(|row| row.games.iter().enumerate().map(move |(number, game)| (row, number, game)));
        csv(
            header,
            games.map(|(row, number, game)| {
                let (Outcome { seed, ending, plies, white, black, .. }, replay) =
                    (game, row.replays.get(number).map_or("", |path| path));
                let cells: [&dyn ToString; 11] = [
                    &inert(&row.name),
                    seed,
                    &game.score(),
                    &ending.reason,
                    plies,
                    &white.off_plan,
                    &black.off_plan,
                    &white.taken_over,
                    &black.taken_over,
                    &replay,
                    &self.writer,
                ];
                cells.map(ToString::to_string).into()
            }),
        )
    }

    /// Writes `index.html` with its plots, `results.json`, `experiments.csv`, `games.csv` and `referee.pub`.
    pub fn save(&self, out: &Path) -> Result<(), Error> {
        write(&out.join("results.json"), &format!("{}\n", json!(self)))?;
        write(&out.join("experiments.csv"), &self.experiments_csv())?;
        write(&out.join("games.csv"), &self.games_csv())?;
        write(&out.join("referee.pub"), &format!("{}\n", notary().public_key()))?;
        page::files(self).into_iter().try_for_each(|(name, content)| write(&out.join(name), &content))
    }
}

/// The rows that have a key, by key, in the order in which the keys first appear.
pub(super) fn gathered<'a>(
    rows: impl IntoIterator<Item = &'a Row>,
    key: impl Fn(&'a Row) -> Option<&'a str>,
) -> Vec<(&'a str, Vec<&'a Row>)> {
    let mut groups: Vec<(&str, Vec<&Row>)> = Vec::new();
    for (key, row) in rows.into_iter().filter_map(|row| Some((key(row)?, row))) {
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, rows)) => rows.push(row),
            None => groups.push((key, vec![row])),
        }
    }
    groups
}
