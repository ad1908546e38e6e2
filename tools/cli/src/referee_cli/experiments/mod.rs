//! `referee experiments`: many simulated games, and a report on them.

mod tables;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use arena::experiments::{self, BUILT_IN, Experiment, Results, Run};
use clap::Args;
use contract_lang::{Source, toml_reader};
use wording::{printable, quoted};

use super::arena_flags::{ToolFlags, command_error};
use crate::outcome::{BadFile, Outcome, usage};
use crate::progress::Progress;
use crate::{input, terminal};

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
    pub fn run(self, json: bool) -> Outcome {
        let source = self.source()?;
        let all = experiments::read(&source).map_err(|error| BadFile(source.clone(), vec![error]))?;
        if self.print {
            for line in source.text().lines() {
                say!("{}", printable(line));
            }
            return Ok(true);
        }
        let results = self.play(&self.choose(all)?)?;
        results.save(&self.out)?;
        if json {
            terminal::json(&results);
        } else {
            tables::print(&results);
        }
        let games: usize = results.experiments.iter().map(|row| row.games.len()).sum();
        let report = self.out.join("index.html");
        note!("{games} games, {} of them played now; the report is {}", results.played, report.display());
        Ok(true)
    }

    /// The file of experiments. A real file goes before a built-in one of the same name.
    fn source(&self) -> Result<Source> {
        match BUILT_IN.into_iter().find(|(name, _)| self.file == Path::new(name) && !self.file.is_file()) {
            Some((name, text)) => Ok(Source::new(name, text)),
            None => Ok(toml_reader::repaired(&input::source(&self.file)?)),
        }
    }

    /// The experiments that `--only` asks for, or all of them without it.
    fn choose(&self, mut experiments: Vec<Experiment>) -> Result<Vec<Experiment>> {
        for text in &self.only {
            if !experiments.iter().any(|experiment| mentions(experiment, text)) {
                let text = quoted(text);
                return Err(usage(format!("no experiment has {text} in its name or group; --print shows them")));
            }
        }
        if !self.only.is_empty() {
            experiments.retain(|experiment| self.only.iter().any(|text| mentions(experiment, text)));
        }
        Ok(experiments)
    }

    fn play(&self, experiments: &[Experiment]) -> Result<Results> {
        let cache = self.cache.clone().unwrap_or_else(|| self.out.join("cache"));
        let jobs = match self.jobs {
            Some(jobs) => usize::from(jobs),
            None => std::thread::available_parallelism().map_or(1, NonZero::get),
        };
        let run = Run {
            games: if self.full { None } else { Some(self.games) },
            seed: self.seed,
            jobs,
            replays: self.replays,
            again: self.again,
            audit: self.audit,
            cache: &cache,
            out: &self.out,
            tools: &self.tools.open(Some(cache.join("model")))?,
        };
        let progress = Mutex::new(Progress::new("played"));
        let show_progress = |done, all| {
            if let Ok(mut bar) = progress.lock() {
                bar.update(done, all);
            }
        };
        run.all(experiments, &show_progress).map_err(command_error)
    }
}

/// Whether the experiment's name or group has `text` in it, whatever the case.
fn mentions(experiment: &Experiment, text: &str) -> bool {
    let text = text.to_lowercase();
    experiment.name.to_lowercase().contains(&text) || experiment.group.to_lowercase().contains(&text)
}
