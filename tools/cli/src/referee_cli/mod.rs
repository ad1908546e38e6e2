//! `referee`: everything that an operator, an auditor, a researcher or a player does from a shell.

mod agent;
mod arena_flags;
mod audit;
mod audit_report;
mod audit_values;
mod bench;
mod chess;
mod child;
mod clock;
mod copy;
mod daemon;
mod demo;
mod evidence;
mod experiments;
mod follow;
mod gate;
mod home;
mod place;
mod play;
mod player_flags;
mod restore;
mod serve;
mod versus;
mod witness;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::{outcome, terminal};

/// Referee games and contracts over signed commits, and audit their logs.
#[derive(Parser)]
#[command(name = "referee", version, after_help = "Exit status: 0 fine, 1 not sound or failed, 2 usage.")]
struct Cli {
    /// Print JSON, for programs
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Demo),
    Serve(serve::Serve),
    Gate(Box<gate::Gate>),
    Audit(audit::Audit),
    Witness(witness::Witness),
    Backup(copy::Backup),
    Restore(restore::Restore),
    Migrate(copy::Migrate),
    Clock(clock::Clock),
    Play(Box<play::Play>),
    Experiments(experiments::Experiments),
    Chess(Box<chess::Chess>),
    Mcp(agent::Mcp),
    Peer(Box<versus::Peer>),
    Challenge(Box<versus::Challenge>),
    Game(versus::GameCommand),
    Bench(bench::Bench),
    /// Print a completion script for a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Runs the command on this process's arguments.
pub fn main() -> ExitCode {
    silence_handled_panics();
    let Cli { json, command } = Cli::parse();
    let outcome = match command {
        Command::Demo(command) => command.run(json),
        Command::Serve(command) => command.run(json),
        Command::Gate(command) => command.run(json),
        Command::Audit(command) => command.run(json),
        Command::Witness(command) => command.run(json),
        Command::Backup(command) => command.run(json),
        Command::Restore(command) => command.run(json),
        Command::Migrate(command) => command.run(json),
        Command::Clock(command) => command.run(json),
        Command::Play(command) => command.run(json),
        Command::Experiments(command) => command.run(json),
        Command::Chess(command) => command.run(json),
        Command::Mcp(command) => command.run(),
        Command::Peer(command) => command.run(json),
        Command::Challenge(command) => command.run(json),
        Command::Game(command) => command.run(json),
        Command::Bench(command) => command.run(json),
        Command::Completions { shell } => terminal::completions::<Cli>(shell),
    };
    outcome::exit(outcome, json)
}

/// The embedded store turns some panics of its database into errors. Those must not be printed as crashes too.
fn silence_handled_panics() {
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !ledger::store::embedded::panic_is_handled() {
            report_panic(panic);
        }
    }));
}
