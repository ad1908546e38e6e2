//! `referee experiments`.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use arena::experiments::{self, BUILT_IN, Estimate, Results, Row, Run};
use clap::Args;
use contract_lang::{Source, toml_reader};
use unicode_width::UnicodeWidthStr;
use wording::{printable, quoted};

use super::arena_flags::{ToolFlags, explained};
use crate::input;
use crate::outcome::{BadFile, Outcome, usage};
use crate::progress::Progress;
use crate::terminal::{self, bold};

/// Run experiments on simulated teams, and write a report. After Ctrl-C, the same command carries on
#[derive(Args)]
pub struct Experiments {
    /// A TOML file of experiments, or a built-in one: published, beyond
    #[arg(default_value = "published")]
    file: PathBuf,
    /// Print that file, to copy and change it, and play nothing
    #[arg(long)]
    print: bool,
    /// Run only the experiments whose name or group has this in it
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Games in each experiment
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u64).range(1..=100_000))]
    games: u64,
    /// Instead, play until each 95% interval is as narrow as the file's `precision` asks
    #[arg(long, conflicts_with = "games")]
    full: bool,
    /// Games played at once; results do not depend on it [default: the number of cores]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Varies all the games
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Where the report goes
    #[arg(long, short, value_name = "DIR", default_value = "arena-results")]
    out: PathBuf,
    /// Where results and a model's answers are kept [default: `cache` in the report's folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Games in each experiment that get a log, a PGN and a replay page, at about 0.4 MB each
    #[arg(long, value_name = "N", default_value_t = 64)]
    replays: u64,
    /// Play even the games whose results are kept; a model's answers are still reused
    #[arg(long)]
    again: bool,
    /// Audit the log of each game that is played
    #[arg(long)]
    audit: bool,
    #[command(flatten)]
    tools: ToolFlags,
}

impl Experiments {
    fn source(&self) -> Result<Source> {
        match BUILT_IN.into_iter().find(|(name, _)| self.file == Path::new(name) && !self.file.is_file()) {
            Some((name, text)) => Ok(Source::new(name, text)),
            None => Ok(toml_reader::repaired(&input::source(&self.file)?)),
        }
    }

    pub fn run(self, json: bool) -> Outcome {
        let source = self.source()?;
        let mut chosen = experiments::read(&source).map_err(|error| BadFile(source.clone(), vec![error]))?;
        if self.print {
            source.text().lines().for_each(|line| say!("{}", printable(line)));
            return Ok(true);
        }
        let has = |experiment: &experiments::Experiment, text: &String| {
            [&experiment.name, &experiment.group].iter().any(|name| name.to_lowercase().contains(&text.to_lowercase()))
        };
        if let Some(text) = self.only.iter().find(|text| !chosen.iter().any(|experiment| has(experiment, text))) {
            return Err(usage(format!("no experiment has {} in its name or group; --print shows them", quoted(text))));
        }
        chosen.retain(|experiment| self.only.is_empty() || self.only.iter().any(|text| has(experiment, text)));

        let cache = self.cache.clone().unwrap_or_else(|| self.out.join("cache"));
        let run = Run {
            games: (!self.full).then_some(self.games),
            seed: self.seed,
            jobs: self.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get), usize::from),
            replays: self.replays,
            again: self.again,
            audit: self.audit,
            cache: &cache,
            out: &self.out,
            tools: &self.tools.open(Some(cache.join("model")))?,
        };
        let progress = Mutex::new(Progress::new("played"));
        let results =
            run.all(&chosen, &|done, all| progress.lock().into_iter().for_each(|mut shown| shown.update(done, all)));
        drop(progress);
        let results = results.map_err(explained)?;
        results.save(&self.out)?;
        if json {
            terminal::json(&results)
        } else {
            print(&results)
        }
        let games: usize = results.experiments.iter().map(|row| row.games.len()).sum();
        note!(
            "{games} games, {} of them played now; the report is {}",
            results.played,
            self.out.join("index.html").display()
        );
        Ok(true)
    }
}

/// The first column is set left, and the others right. One that is empty below its title is left out.
fn table(lines: &[Vec<String>]) {
    let width = |column: usize, lines: &[Vec<String>]| lines.iter().map(|line| line[column].width()).max().unwrap_or(0);
    for (number, line) in lines.iter().enumerate() {
        let rest = (1..line.len()).filter(|column| width(*column, &lines[1..]) > 0);
        let rest: String = rest.map(|column| format!("  {:>1$}", line[column], width(column, lines))).collect();
        let text = format!("{}{}{rest}", line[0], " ".repeat(width(0, lines) - line[0].width()));
        say!("{}", if number == 0 { bold(text) } else { text.trim_end().to_owned() });
    }
    say!();
}

fn print(results: &Results) {
    let line = |name: &str, cells: &[String]| [&[printable(name).into_owned()], cells].concat();
    for (group, rows) in results.groups() {
        let rows = rows.iter().map(|row| line(&row.name, &row.cells()));
        table(&[line(group, &Row::COLUMNS.map(String::from))].into_iter().chain(rows).collect::<Vec<_>>());
    }
    let rated = |name: &str, elo: Estimate, against: &str| {
        let [value, interval] = elo.points();
        line(name, &[value, interval, printable(against).into_owned()])
    };
    let teams = results.ratings.teams.iter().filter(|rating| rating.team != rating.anchor);
    let teams = teams.map(|rating| rated(&rating.team, rating.elo, &rating.anchor));
    let first_move = results.ratings.first_move.map(|estimate| rated("White's first move", estimate, ""));
    table(
        &[line("Ratings", &["Elo", "95% interval", "against"].map(String::from))]
            .into_iter()
            .chain(teams)
            .chain(first_move)
            .collect::<Vec<_>>(),
    );
    say!("Pairs are White / Black; {}.", printable(&results.writer));
}
