//! `contract`: everything that a rule author or a team does from a shell.

mod check;
mod check_against;
mod contents;
mod create;
mod decline;
mod diff;
mod draft;
mod draft_file;
mod explain;
mod export;
mod export_all;
mod flags;
mod fmt;
mod found;
mod inbox;
mod junit;
mod keygen;
mod lifetime;
mod log;
mod make_roster;
mod misnamed_tests;
mod proposal;
mod receipt;
mod review;
mod run;
mod sending;
mod sign;
mod status;
mod status_at;
mod submit;
mod suggest;
mod verdict;
mod verified;
mod why;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::{outcome, terminal};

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
    Explain(explain::Explain),
    Fmt(fmt::Fmt),
    SuggestRule(suggest::SuggestRule),
    Keygen(keygen::Keygen),
    Roster(make_roster::MakeRoster),
    Create(create::Create),
    Found(found::Found),
    Draft(draft::Draft),
    Sign(sign::Sign),
    Submit(submit::Submit),
    Inbox(inbox::Inbox),
    Decline(decline::Decline),
    Run(run::Run),
    Status(status::ShowStatus),
    Log(log::ShowLog),
    Why(why::Why),
    Receipt(receipt::GetReceipt),
    Export(export::Export),
    /// Print a completion script for a shell
    Completions {
        shell: clap_complete::Shell,
    },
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
        Command::Inbox(command) => command.run(json),
        Command::Decline(command) => command.run(json),
        Command::Run(command) => return command.run(),
        Command::Status(command) => command.run(json),
        Command::Log(command) => command.run(json),
        Command::Why(command) => command.run(json),
        Command::Receipt(command) => command.run(json),
        Command::Export(command) => command.run(json),
        Command::Completions { shell } => terminal::completions::<Cli>(shell),
    };
    outcome::exit(outcome, json)
}
