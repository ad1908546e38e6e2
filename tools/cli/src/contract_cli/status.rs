//! `contract status`.

use std::path::Path;

use anyhow::Result;
use chess::{Board, numbered};
use clap::Args;
use client::{Client, GameStatus, Status};
use contract_lang::State;
use ledger::{LogId, PublicKey};
use serde_json::json;
use wording::{count, list, printable};

use super::status_at;
use super::verified::VerifiedLog;
use crate::describe;
use crate::outcome::{Outcome, usage};
use crate::rows::Format;
use crate::terminal::{self, bold, dim};

/// Show a log's game, contracts and open proposals; without a log, list the referee's logs
#[derive(Args)]
#[command(
    override_usage = "contract status [OPTIONS] [CONTRACT]\n       contract status [OPTIONS] EXPORT [CONTRACT] --key KEY"
)]
#[command(after_help = "\
With --key, it audits the log first, and shows every value, key and rule.

Example:
  contract status log.jsonl --key KEY --at 17")]
pub struct ShowStatus {
    /// Show this contract's values too. Before it may come an export, to read in the place of the referee
    #[arg(num_args = 0..=2, value_name = "CONTRACT")]
    subjects: Vec<String>,
    /// Show the log as it was just after this entry
    #[arg(long, value_name = "N", requires = "key")]
    at: Option<u64>,
    /// How to print it
    #[arg(long, value_name = "FORMAT", default_value = "text", requires = "key", ignore_case = true)]
    format: Format,
    #[command(flatten)]
    log: VerifiedLog,
}

impl ShowStatus {
    pub fn run(self, json: bool) -> Outcome {
        // A contract may have the name of a file, so without --key a lone name is a contract's wherever it can be.
        let can_be_contract = !self.log.has_key() && self.log.at_referee.log.is_some();
        let is_file = |name: &str| name == "-" || Path::new(name).exists() || name.ends_with(".jsonl");
        let (file, contract) = match &self.subjects[..] {
            [file, contract] => (Some(file), Some(contract)),
            [file] if is_file(file) && (!can_be_contract || file.ends_with(".jsonl") && Path::new(file).exists()) => {
                (Some(file), None)
            }
            other => (None, other.first()),
        };
        if file.is_some() || self.log.has_key() {
            return status_at::show(
                &self.log,
                file.map(Path::new),
                contract.map(String::as_str),
                self.at,
                self.format,
                json,
            );
        }
        let client = self.log.at_referee.remote.client()?;
        match (self.log.at_referee.log, contract) {
            (None, None) => show_referee(&client, json)?,
            (None, Some(_)) => return Err(usage("say which log has that contract, with --log or in COUNTERSIGN_LOG")),
            (Some(log), None) => show_log(&client, log, json)?,
            (Some(log), Some(name)) => show_contract(&client, log, name, json)?,
        }
        Ok(true)
    }
}

fn show_referee(client: &Client, json: bool) -> Result<()> {
    let identity = client.identity()?;
    let logs = all_logs(client)?;
    if json {
        terminal::json(&json!({"origin": identity.origin, "public_key": identity.public_key, "logs": logs}));
        return Ok(());
    }
    say!("referee {}, key {}, {}", identity.origin, identity.public_key, count(logs.len(), "log"));
    for status in logs {
        let what = match &status.game {
            Some(game) => describe::turn_or_result(game),
            None => printable(&list(status.contracts.keys(), "and")).into_owned(),
        };
        say!("{}  {}, {what}", status.log, count(status.size, "entry"));
    }
    Ok(())
}

fn all_logs(client: &Client) -> Result<Vec<Status>> {
    let mut logs = Vec::new();
    let mut start = 0;
    loop {
        let page = client.logs(start)?;
        logs.extend(page.logs);
        match page.next {
            // Only going forward keeps a faulty referee from sending us round the same pages for ever.
            Some(next) if next > start => start = next,
            _ => return Ok(logs),
        }
    }
}

fn show_log(client: &Client, log: LogId, json: bool) -> Result<()> {
    let status = client.log_status(log)?;
    if json {
        terminal::json(&status);
        return Ok(());
    }
    say!("log {log}, {}, format version {}", count(status.size, "entry"), status.version);
    if let Some(game) = &status.game {
        print_game(&game.play);
    }
    // The reverse order puts White before Black.
    for name in status.contracts.keys().rev() {
        say!();
        print_contract(name, &client.whole_contract(log, name)?);
    }
    Ok(())
}

fn show_contract(client: &Client, log: LogId, name: &str, json: bool) -> Result<()> {
    let view = client.whole_contract(log, name)?;
    if json {
        terminal::json(&view);
        return Ok(());
    }
    print_contract(name, &view);
    for path in view.state.paths_under("/") {
        say!("  {path} = {}", printable(&view.state.json_at(path.as_str()).unwrap_or_default()));
    }
    Ok(())
}

fn print_game(game: &GameStatus) {
    if let Ok(board) = Board::from_fen(&game.fen) {
        say!("\n{}", board.diagram());
    }
    let last_move = match game.moves.last() {
        Some(san) => format!("{} · ", numbered(game.ply.saturating_sub(1), &printable(san))),
        None => String::new(),
    };
    say!("{last_move}{}", bold(describe::turn_or_result(game)));
    let is_over = game.reason.is_some();
    if !is_over {
        for side in &game.draw_offers {
            say!("{} offers a draw", printable(side));
        }
        for side in &game.takeback_offers {
            say!("{} offers a takeback", printable(side));
        }
    }
    if let Some(deadline) = game.deadline {
        say!("{} s left to move", deadline.saturating_sub(service::system_time()) / 1000);
    }
}

fn print_contract(name: &str, view: &wire::Contract) {
    let keys = count(view.state.keys_under("/").count(), "key");
    let rules = count(view.rules.len(), "rule");
    let head = match view.head {
        Some(head) => format!("head {head:.12}"),
        None => "waiting for its founder's first commit".to_owned(),
    };
    say!("{}: {keys}, {rules}, {head}", bold(printable(name)));
    for rule in &view.rules {
        let text = format!("{}: {}", printable(&rule.name), printable(&rule.formula));
        say!("  {}", if rule.ended { dim(format!("(ended) {text}")) } else { text });
    }
    for proposal in &view.proposals {
        let commit = &proposal.envelope.commit;
        let names = |keys: Vec<&PublicKey>| describe::signers(&key_names(&view.state, keys));
        let mut about = format!("signed by {}", names(proposal.envelope.signatures.keys().collect()));
        if !proposal.declined.is_empty() {
            about.push_str(&format!("; declined by {}", names(proposal.declined.iter().collect())));
        }
        say!("  proposed: {}  {}", describe::change(commit.change()), dim(about));
        if commit.expires().is_some() || commit.nonce().is_some() {
            say!("    {}", dim(format!("{:.16}: {}", commit.id(), describe::lifetime(commit))));
        }
        for refusal in &proposal.rules {
            say!("    {}", printable(&refusal.to_string()));
        }
    }
}

/// Each key's name in the contract, or its first digits if it has none.
fn key_names(state: &State, keys: Vec<&PublicKey>) -> Vec<String> {
    let mut names = Vec::new();
    for key in keys {
        let key = key.to_string();
        match state.name_of(&key) {
            Some(name) => names.push(name.to_owned()),
            None => names.push(format!("{key:.8}…")),
        }
    }
    names
}
