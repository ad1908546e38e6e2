//! `referee bench`: its flags, the printing of its figures, and the processes that the `bench` crate measures.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use anyhow::Result;
use bench::{Figure, Launcher, RunningReferee, Suite};
use clap::{Args, ValueEnum};
use client::Client;
use ledger::PublicKey;
use ledger::store::postgres::Database;
use wording::count;

use super::child::{self, ChildReferee};
use super::place;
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
    /// Another `referee` program, such as an earlier release. The parts moves, audit, latency and crowd measure it too
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// Accepted moves a second, at 16 and 4 signatures
    Moves,
    /// The same at 16 signatures, with one and two processes on the database of --store
    Shared,
    /// The offline audit
    Audit,
    /// What the register costs the rate of moves
    Register,
    /// `audit --all` on many short logs, and a question about a long export
    Auditors,
    /// One client, one commit at a time
    Latency,
    /// 32 writers on one log, against 32 logs
    Crowd,
    /// The memory that many open games take
    Memory,
    /// A long log: the cost of a commit, of a restart, and the memory of the referee and the audit
    Growth,
    /// A long log under a daily budget for each of 10,000 names: the cost of a commit, and the memory of the audit
    Budget,
    /// The commits that 16 writers on one contract lose to a race
    Writers,
    /// The whole of `contract check` on the chess contract, with 16 and 256 members
    Analysis,
    /// Simulated games, on one core and on all
    Arena,
    /// How soon a waiting agent hears of a move
    Wake,
    /// 32 agents with one key each: the requests for a move, and how soon a proposal is heard
    Team,
    /// The time that a gate adds to an allowed call
    Gate,
    /// The marked list of legal moves
    Marks,
}

impl Bench {
    pub fn run(self, json: bool) -> Outcome {
        if cfg!(debug_assertions) {
            note!("this is a debug build, so the figures mean little; build with --release");
        }
        let backend = ledger::signature_backend();
        if !json {
            say!("{}; signatures are checked with the {backend} back end", count(bench::cores(), "core"));
        }
        let this_program = Program(std::env::current_exe()?);
        let other_program = self.against.clone().map(Program);
        let mut figures = Vec::new();
        // The parts run once each and in a fixed order, however they were typed.
        for part in Part::value_variants().iter().filter(|part| self.parts.is_empty() || self.parts.contains(part)) {
            let mut keep = |figure: Figure| {
                if !json {
                    print(&figure);
                }
                figures.push(figure);
            };
            self.measure(*part, &mut Suite::new(&this_program, &self.dir, &mut keep))?;
            if let (Some(other), Part::Moves | Part::Audit | Part::Latency | Part::Crowd) = (&other_program, part) {
                let mut keep_marked = |mut figure: Figure| {
                    figure.work = format!("{}, by {}", figure.work, other.0.display());
                    figure.target = None;
                    keep(figure);
                };
                self.measure(*part, &mut Suite::new(other, &self.dir, &mut keep_marked))?;
            }
        }
        if json {
            terminal::json(&serde_json::json!({"cores": bench::cores(), "backend": backend, "figures": figures}));
        }
        Ok(true)
    }

    fn measure(&self, part: Part, suite: &mut Suite<'_>) -> Result<()> {
        let games = u64::from(self.games);
        let plies = usize::from(self.plies);
        match part {
            Part::Moves => suite.moves(games, plies)?,
            Part::Shared => {
                if let Some(url) = &self.store {
                    suite.shared(url, games, plies)?;
                }
            }
            Part::Audit => suite.audit(games * u64::from(self.plies))?,
            Part::Register => suite.register(games, plies)?,
            Part::Auditors => suite.auditors(self.entries)?,
            Part::Latency => suite.latency(plies)?,
            Part::Crowd => suite.crowd(plies)?,
            Part::Memory => suite.memory(self.open_games)?,
            Part::Growth => suite.growth(self.entries)?,
            Part::Budget => suite.budget(self.entries)?,
            Part::Writers => suite.writers()?,
            Part::Analysis => suite.analysis()?,
            Part::Arena => suite.arena()?,
            Part::Wake => suite.wake(plies)?,
            Part::Team => suite.team(plies)?,
            Part::Gate => suite.gate()?,
            Part::Marks => suite.marks(),
        }
        Ok(())
    }
}

fn print(figure: &Figure) {
    let ratio = figure.ratio();
    let verdict = match figure.target {
        Some(target) if target.is_met_by(ratio) => format!("; target {target}: {}", good("met")),
        Some(target) => format!("; target {target}: {}", bad("missed")),
        None => String::new(),
    };
    say!("{}: {:.0} {}", figure.work, figure.value, figure.unit);
    say!("    {ratio:.2} of {} ({:.0}){verdict}", figure.against, figure.reference);
}

/// Starts referees and audits by running the `referee` program at this path.
struct Program(PathBuf);

impl Launcher for Program {
    fn program(&self) -> &Path {
        &self.0
    }

    fn start_referee(&self, data: &Path) -> Result<Box<dyn RunningReferee>> {
        Ok(Box::new(ChildReferee::start(&self.0, data, None, &[])?))
    }

    fn start_referee_without_register(&self, data: &Path) -> Result<Box<dyn RunningReferee>> {
        Ok(Box::new(ChildReferee::start(&self.0, data, None, &["--without-register"])?))
    }

    fn start_referee_on_database(&self, data: &Path, url: &str) -> Result<Box<dyn RunningReferee>> {
        Ok(Box::new(ChildReferee::start(&self.0, data, Some(url), &[])?))
    }

    fn audit_command(&self, export: &Path, key: &PublicKey) -> Result<Command> {
        let mut command = Command::new(&self.0);
        command.args(["audit", "--json", "--key", &key.to_string()]).arg(export);
        Ok(command)
    }

    fn peak_memory(&self, process: &Child) -> Option<f64> {
        child::peak_memory(process)
    }

    fn database(&self, url: &str) -> Result<Database> {
        place::database(url)
    }

    fn set_up_database(&self, database: &Database, key_file: &Path) -> Result<PublicKey> {
        Ok(place::owner_or_new(database, key_file, None)?.public_key())
    }
}

impl RunningReferee for ChildReferee {
    fn client(&self) -> &Client {
        &self.client
    }

    fn peak_memory(&self) -> Result<f64> {
        ChildReferee::peak_memory(self)
    }

    fn kill(self: Box<Self>) -> Result<()> {
        ChildReferee::kill(*self)
    }
}
