//! `referee bench`: a real server over HTTP with durable writes, beside the rate of its signatures alone.

mod analysis;
mod audit;
mod ceiling;
mod games;
mod growth;
mod latency;
mod long_log;
mod marks;
mod memory;
mod moves;
mod wake;
mod wire;
mod workload;

use std::path::PathBuf;

use anyhow::Context;
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::outcome::Outcome;
use crate::terminal::{self, bad, good};

/// Measure a referee on this machine
#[derive(Args)]
pub struct Bench {
    /// What to measure [default: all]
    #[arg(value_name = "PART")]
    parts: Vec<Part>,
    /// Games played at once
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..))]
    games: u16,
    /// Moves in each game
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u16).range(1..=300))]
    plies: u16,
    /// Entries in the long log
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(2000..))]
    entries: u64,
    /// Open games, for the measurement of memory
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..))]
    open_games: u64,
    /// An empty PostgreSQL database for the part `shared`; what is written there is removed
    #[arg(long, value_name = "URL", required_if_eq("parts", "shared"))]
    store: Option<String>,
    /// A folder on the disk to measure; what is written there is removed
    #[arg(long, value_name = "DIR", default_value = ".")]
    dir: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// Accepted moves a second, at 16 and 4 signatures
    Moves,
    /// The same at 16 signatures, with one and two processes on the database of --store
    Shared,
    /// The offline audit
    Audit,
    /// One client, one commit at a time
    Latency,
    /// The memory that many open games take
    Memory,
    /// A long log: the cost of a commit, of a restart, and the memory of the referee and the audit
    Growth,
    /// The whole of `contract check` on the chess contract, with 16 and 256 members
    Analysis,
    /// Simulated games, on one core and on all
    Arena,
    /// How soon a waiting agent hears of a move
    Wake,
    /// The marked list of legal moves
    Marks,
}

/// A measurement beside the one that it is judged by.
#[derive(Serialize)]
struct Figure {
    work: String,
    value: f64,
    unit: &'static str,
    reference: f64,
    /// What the reference is.
    against: String,
    target: Option<Target>,
}

/// A bound on value / reference.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Figure {
    fn print(&self) {
        let ratio = self.value / self.reference;
        let judged = |met, target| format!("; target {target}: {}", if met { good("met") } else { bad("missed") });
        let verdict = match self.target {
            Some(Target::AtLeast(least)) => judged(ratio >= least, format!("at least {least}")),
            Some(Target::AtMost(most)) => judged(ratio <= most, format!("at most {most}")),
            None => String::new(),
        };
        say!("{}: {:.0} {}", self.work, self.value, self.unit);
        say!("    {ratio:.2} of {} ({:.0}){verdict}", self.against, self.reference);
    }
}

fn microseconds(work: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<f64> {
    let started = std::time::Instant::now();
    work().map(|()| started.elapsed().as_secs_f64() * 1e6)
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied().unwrap_or(f64::NAN)
}

impl Bench {
    pub fn run(self, json: bool) -> Outcome {
        if cfg!(debug_assertions) {
            note!("this is a debug build, so the figures mean little; build with --release");
        }
        let scratch = || {
            tempfile::Builder::new()
                .prefix("referee-bench-")
                .tempdir_in(&self.dir)
                .with_context(|| format!("cannot write in {}", self.dir.display()))
        };
        let wanted = |part| self.parts.is_empty() || self.parts.contains(&part);
        let mut figures = Vec::new();
        let mut record = |figure: Figure| {
            if !json {
                figure.print();
            }
            figures.push(figure);
        };
        let load = |signatures| moves::Load { games: self.games.into(), plies: self.plies.into(), signatures };
        if wanted(Part::Moves) {
            for (signatures, least) in [(16, 0.75), (4, 0.5)] {
                record(moves::measure(scratch()?.path(), load(signatures), least)?);
            }
        }
        if let Some(url) = self.store.as_ref().filter(|_| wanted(Part::Shared)) {
            for (processes, alternate) in [(1, false), (2, false), (2, true)] {
                record(moves::measure_shared(scratch()?.path(), url, processes, load(16), alternate)?);
            }
        }
        if wanted(Part::Audit) {
            record(audit::measure(scratch()?.path(), u64::from(self.games) * u64::from(self.plies))?);
        }
        if wanted(Part::Latency) {
            for signatures in [16, 4] {
                record(latency::measure(scratch()?.path(), self.plies.into(), signatures)?);
            }
        }
        if wanted(Part::Memory) {
            record(memory::measure(scratch()?.path(), self.open_games)?);
        }
        if wanted(Part::Growth) {
            growth::measure(scratch()?.path(), self.entries)?.into_iter().for_each(&mut record);
        }
        if wanted(Part::Analysis) {
            for (members, threshold, most) in [(16, 4, 200.0), (256, 4, 5000.0), (256, 128, 2000.0)] {
                record(analysis::measure(members, threshold, most)?);
            }
        }
        if wanted(Part::Arena) {
            games::measure(scratch()?.path())?.into_iter().for_each(&mut record);
        }
        if wanted(Part::Wake) {
            record(wake::measure(scratch()?.path(), self.plies.into())?);
        }
        if wanted(Part::Marks) {
            record(marks::measure());
        }
        if json {
            terminal::json(&serde_json::json!({"cores": rayon::current_num_threads(), "figures": figures}));
        }
        Ok(true)
    }
}
