//! `contract status`, `contract log` and `contract export`.

use std::io::Read;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use client::{Client, ContractView, GameStatus, Status};
use contract_lang::State;
use ledger::{Envelope, LogId};
use referee::audit::KeyHistory;
use referee::chess::{Board, numbered};
use serde_json::json;
use wording::{count, list, printable};

use super::{Remote, RemoteLog};
use crate::outcome::Outcome;
use crate::terminal::{self, bold, dim};
use crate::{describe, input};

/// Show a log's game, contracts and open proposals; without a log, list the referee's logs
#[derive(Args)]
pub struct ShowStatus {
    /// Show this contract's values too
    #[arg(requires = "log")]
    contract: Option<String>,
    #[command(flatten)]
    remote: Remote,
    /// The log's id, as `contract create` printed it
    #[arg(long, env = "COUNTERSIGN_LOG", value_name = "ID", value_parser = input::log_id)]
    log: Option<LogId>,
}

impl ShowStatus {
    pub fn run(self, json: bool) -> Outcome {
        let client = self.remote.client()?;
        let Some(log) = self.log else { return list_logs(&client, json) };
        if let Some(name) = &self.contract {
            let view = client.contract(log, name)?;
            if json {
                terminal::json(&view);
            } else {
                show_contract(name, &view);
                view.state.under("/").for_each(|(path, value)| say!("  {path} = {}", printable(&value.to_string())));
            }
            return Ok(true);
        }
        let status = client.status(log)?;
        if json {
            terminal::json(&status);
            return Ok(true);
        }
        say!("log {log}, {}", count(status.size, "entry"));
        status.game.iter().for_each(show_game);
        for name in status.contracts.keys().rev() {
            say!();
            show_contract(name, &client.contract(log, name)?);
        }
        Ok(true)
    }
}

fn standing(game: &GameStatus) -> String {
    let text = game
        .reason
        .as_ref()
        .map_or(format!("{} to move at ply {}", game.turn, game.ply), |reason| format!("{} ({reason})", game.result));
    printable(&text).into_owned()
}

fn list_logs(client: &Client, json: bool) -> Outcome {
    let (identity, mut logs, mut next) = (client.identity()?, Vec::<Status>::new(), Some(0));
    while let Some(start) = next {
        let page = client.logs(start)?;
        logs.extend(page.logs);
        next = page.next.filter(|next| *next > start);
    }
    if json {
        terminal::json(&json!({"origin": identity.origin, "public_key": identity.public_key, "logs": logs}));
        return Ok(true);
    }
    say!("referee {}, key {}, {}", identity.origin, identity.public_key, count(logs.len(), "log"));
    for status in logs {
        let what = status
            .game
            .as_ref()
            .map_or_else(|| printable(&list(status.contracts.keys(), "and")).into_owned(), standing);
        say!("{}  {}, {what}", status.log, count(status.size, "entry"));
    }
    Ok(true)
}

fn show_game(game: &GameStatus) {
    if let Ok(board) = Board::from_fen(&game.fen) {
        say!("\n{}", board.diagram());
    }
    let last = game.moves.last().map(|san| format!("{} · ", numbered(game.ply.saturating_sub(1), &printable(san))));
    say!("{}{}", last.unwrap_or_default(), bold(standing(game)));
    for (offers, what) in [(&game.draw_offers, "a draw"), (&game.takeback_offers, "a takeback")] {
        offers.iter().filter(|_| game.reason.is_none()).for_each(|side| say!("{} offers {what}", printable(side)));
    }
    if let Some(deadline) = game.deadline {
        say!("{} s left to move", deadline.saturating_sub(referee::system_time()) / 1000);
    }
}

fn signer_names(state: &State, envelope: &Envelope) -> Vec<String> {
    let name = |key: String| state.name_of(&key).map_or(format!("{key:.8}…"), str::to_owned);
    envelope.signatures.keys().map(|key| name(key.to_string())).collect()
}

fn show_contract(name: &str, view: &ContractView) {
    let head = view.head.map_or("waiting for its founder's first commit".into(), |head| format!("head {head:.12}"));
    say!(
        "{}: {}, {}, {head}",
        bold(printable(name)),
        count(view.state.keys_under("/").count(), "key"),
        count(view.rules.len(), "rule")
    );
    view.rules.iter().for_each(|rule| say!("  {}", printable(&format!("{}: {}", rule.name, rule.formula))));
    for proposal in &view.proposals {
        let signers = describe::signers(&signer_names(&view.state, &proposal.envelope));
        say!(
            "  proposed: {}  {}",
            describe::change(proposal.envelope.commit.change()),
            dim(format!("signed by {signers}"))
        );
        proposal.rules.iter().for_each(|refusal| say!("    {}", printable(&refusal.to_string())));
    }
}

/// Print a log's entries, one on a line
#[derive(Args)]
pub struct ShowLog {
    #[command(flatten)]
    log: RemoteLog,
    /// Keep printing new entries until the game ends
    #[arg(short, long)]
    follow: bool,
}

impl ShowLog {
    pub fn run(self, json: bool) -> Outcome {
        let (client, log) = (self.log.remote.client()?, self.log.log);
        let size = client.status(log)?.size;
        let mut keys = KeyHistory::default();
        for entry in client.events(log, 0)? {
            let entry = entry?;
            match json {
                true => terminal::json_text(&String::from_utf8_lossy(&entry.to_bytes())),
                false => say!("{}", describe::entry(&entry, &keys.signers(&entry))),
            }
            keys.add(&entry);
            if entry.ruling.is_some_and(|ruling| ruling.get("result").is_some())
                || (!self.follow && entry.index + 1 >= size)
            {
                return Ok(true);
            }
        }
        anyhow::bail!("the referee stopped before the log's end; run this again when it is back")
    }
}

/// Download a log for `referee audit`, or its checkpoint or PGN
#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    log: RemoteLog,
    /// Only the signed checkpoint, to hold the referee to later
    #[arg(long, conflicts_with = "pgn")]
    checkpoint: bool,
    /// The game as PGN
    #[arg(long)]
    pgn: bool,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Export {
    pub fn run(self, json: bool) -> Outcome {
        let (client, log) = (self.log.remote.client()?, self.log.log);
        let mut content: Box<dyn Read> = match (self.checkpoint, self.pgn) {
            (true, _) => Box::new(std::io::Cursor::new(client.checkpoint(log)?)),
            (_, true) => Box::new(std::io::Cursor::new(client.pgn(log)?)),
            _ => Box::new(client.export(log)?),
        };
        let Some(path) = &self.out else {
            std::io::copy(&mut content, &mut std::io::stdout()).context("the export was cut short")?;
            return Ok(true);
        };
        input::write(path, content)?;
        let bytes = path.metadata()?.len();
        match json {
            true => terminal::json(&json!({"file": path.to_string_lossy(), "bytes": bytes})),
            false => say!("wrote {} ({})", printable(&path.to_string_lossy()), count(bytes, "byte")),
        }
        Ok(true)
    }
}
