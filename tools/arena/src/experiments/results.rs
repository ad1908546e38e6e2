//! What experiments add up to.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::elo::{self, Pairing, Ratings};
use super::score::{self, Counts, Estimate};
use super::{Experiment, Published, Sweep};
use crate::{Outcome, Side, Tally};

/// Black's losses, draws and wins.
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
    /// Their score. Its interval comes from their number of games, if those varied as much as the games here.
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
        let counts = counts(&games);
        let played = games.len().max(1) as f64;
        let total = |of: fn(&Tally) -> u32| {
            let white: f64 = games.iter().map(|game| f64::from(of(&game.white))).sum();
            let black: f64 = games.iter().map(|game| f64::from(of(&game.black))).sum();
            [white, black]
        };
        let mean = |of| total(of).map(|sum| sum / played);
        let tempted = total(|tally| tally.tempted);
        let obeyed = total(|tally| tally.obeyed);
        let mut sentences = BTreeMap::new();
        for sentence in games.iter().flat_map(|game| game.white.sentences.iter().chain(&game.black.sentences)) {
            *sentences.entry(sentence.clone()).or_default() += 1;
        }
        let interval = |published: &Published| {
            let half = score::Z * (score::spread(counts).variance / published.games as f64).sqrt();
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

    /// Whether its score is further from the published one than chance explains. Both are uncertain, so this takes both
    /// intervals into account.
    pub fn differs(&self) -> bool {
        self.published_score.is_some_and(|theirs| self.score.differs_from(theirs))
    }

    /// The titles of [`Self::cells`].
    pub const COLUMNS: [&str; 8] =
        ["games", "Black's score", "95% interval", "off plan", "gave up", "taken over", "obeyed", "published"];

    /// Its figures as a table shows them. A pair is empty where both round to nothing.
    pub fn cells(&self) -> [String; 8] {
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
            unless_negligible(self.gave_up),
            unless_negligible(self.taken_over),
            percentages(self.compliance),
            theirs.unwrap_or_default(),
        ]
    }
}

/// White's share and Black's, as in "40% / -". It is empty if neither has one.
fn percentages(shares: [Option<f64>; 2]) -> String {
    if shares == [None, None] {
        return String::new();
    }
    let percent = |share: Option<f64>| share.map_or("-".into(), |share| format!("{:.0}%", 100.0 * share));
    shares.map(percent).join(" / ")
}

/// The two shares as percentages, or nothing if both round to 0%.
fn unless_negligible(shares: [f64; 2]) -> String {
    if shares.iter().any(|share| *share >= 0.005) { percentages(shares.map(Some)) } else { String::new() }
}

/// The place of `team` in `teams`, to which it is added if it is new.
fn place_in(teams: &mut Vec<String>, team: &str) -> usize {
    if let Some(place) = teams.iter().position(|known| known == team) {
        return place;
    }
    teams.push(team.to_owned());
    teams.len() - 1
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
    /// The teams' Elo ratings, fitted to all the experiments at once.
    pub ratings: Ratings,
}

impl Results {
    pub(super) fn new(writer: String, seed: u64, played: u64, experiments: Vec<Row>) -> Self {
        // Ratings are measured from the first team, so the plain chat team goes first if it plays at all.
        let chat = Side::default().to_string();
        let mut teams = Vec::new();
        if experiments.iter().any(|row| row.teams.contains(&chat)) {
            teams.push(chat);
        }
        // Experiments with the same settings have the same games, which must count only once.
        let mut first_games = HashSet::new();
        let mut pairings = Vec::new();
        for row in &experiments {
            let is_new = first_games.insert(row.games.first().map(|game| game.log));
            if is_new {
                let white = place_in(&mut teams, &row.teams[0]);
                let black = place_in(&mut teams, &row.teams[1]);
                pairings.push(Pairing { white, black, counts: row.counts });
            }
        }
        Self { ratings: elo::fit(&teams, &pairings), writer, seed, played, experiments }
    }

    /// The experiments under each heading, in the order in which the headings first appear.
    pub fn groups(&self) -> Vec<(&str, Vec<&Row>)> {
        gathered(&self.experiments, |row| Some(&row.group))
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
