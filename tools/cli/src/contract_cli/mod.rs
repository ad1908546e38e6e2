//! `contract`: everything that a rule author or a team does from a shell.

mod check;
mod check_report;
mod create;
mod diff;
mod draft;
mod found;
mod keys;
mod misnamed_tests;
mod review;
mod rules;
mod show;
mod sign;
mod submit;
mod suggest;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use client::Client;
use ledger::LogId;

use crate::outcome::{self, usage};
use crate::{input, terminal};

/// Write and test contracts, and sign commits under them.
#[derive(Parser)]
#[command(name = "contract", version, after_help = "Exit status: 0 fine, 1 refused or failed, 2 usage.")]
struct Cli {
    /// Print JSON, for programs
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Diff(diff::Diff),
    Explain(rules::Explain),
    Fmt(rules::Fmt),
    SuggestRule(suggest::SuggestRule),
    Keygen(keys::Keygen),
    Roster(keys::MakeRoster),
    Create(create::Create),
    Found(found::Found),
    Draft(draft::Draft),
    Sign(sign::Sign),
    Submit(submit::Submit),
    Status(show::ShowStatus),
    Log(show::ShowLog),
    Export(show::Export),
    /// Print a completion script for a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
struct Remote {
    /// The referee
    #[arg(long, env = "COUNTERSIGN_URL", default_value_t = format!("http://{}", crate::DEFAULT_ADDRESS), display_order = 800)]
    url: String,
}

impl Remote {
    fn client(&self) -> Result<Client> {
        Client::new(&self.url).map_err(usage)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Bounds on the analysis")]
struct Bounds {
    /// The longest history to search where nothing can be proved [default: by the rules' delays and flags]
    #[arg(long, value_name = "COMMITS")]
    depth: Option<u8>,
    /// Multiply the limit on work
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    effort: u32,
}

impl Bounds {
    fn options(&self) -> contract_lang::analysis::Options {
        contract_lang::analysis::Options {
            depth: self.depth.map(usize::from),
            effort: self.effort,
            ..Default::default()
        }
    }
}

#[derive(Args)]
struct RemoteLog {
    #[command(flatten)]
    remote: Remote,
    /// The log's id, as `contract create` printed it
    #[arg(long, env = "COUNTERSIGN_LOG", value_name = "ID", value_parser = input::log_id, display_order = 801)]
    log: LogId,
}

/// Runs the command on this process's arguments.
pub fn main() -> ExitCode {
    let Cli { json, command } = Cli::parse();
    let outcome = match command {
        Command::Check(command) => command.run(json),
        Command::Diff(command) => command.run(json),
        Command::Explain(command) => command.run(json),
        Command::Fmt(command) => command.run(json),
        Command::SuggestRule(command) => command.run(json),
        Command::Keygen(command) => command.run(json),
        Command::Roster(command) => command.run(json),
        Command::Create(command) => command.run(json),
        Command::Found(command) => command.run(json),
        Command::Draft(command) => command.run(json),
        Command::Sign(command) => command.run(json),
        Command::Submit(command) => command.run(json),
        Command::Status(command) => command.run(json),
        Command::Log(command) => command.run(json),
        Command::Export(command) => command.run(json),
        Command::Completions { shell } => terminal::completions::<Cli>(shell),
    };
    outcome::exit(outcome, json)
}
