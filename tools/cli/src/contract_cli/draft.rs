//! `contract draft`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use client::LogStatus;
use contract_lang::{Action, Version};
use serde_json::json;
use wording::{list, quoted};

use super::contents::Contents;
use super::draft_file;
use super::flags::RemoteLog;
use super::lifetime::Lifetime;
use crate::outcome::{Outcome, usage};
use crate::terminal::dim;
use crate::{describe, terminal};

/// Draft a commit, for others to sign
#[derive(Args)]
#[command(after_help = "\
In a log of version 2 a draft floats: other commits do not void it, and it can be accepted once, until it expires.
A draft that adds rules or keys stays on the head, and so does a named action in a game.
Members who draft the same thing get the same commit, and the referee pools their signatures.

Examples:
  contract draft --move e4 -o move.json
  contract draft black --action RESIGN -o resign.json
  contract draft --action PAY --post /pay/amount.num=250 --expires 1h -o pay.json")]
pub struct Draft {
    /// The contract [default: the side to move for --move, or a log's only contract]
    contract: Option<String>,
    #[command(flatten)]
    log: RemoteLog,
    /// A move, in SAN or UCI
    #[arg(long = "move", value_name = "MOVE")]
    chess_move: Option<String>,
    /// A named action, such as RESIGN or OFFER_DRAW
    #[arg(long, value_name = "NAME")]
    action: Vec<String>,
    /// A value to remove
    #[arg(long, value_name = "PATH")]
    delete: Vec<String>,
    #[command(flatten)]
    contents: Contents,
    /// The draft file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    lifetime: Lifetime,
}

impl Draft {
    pub fn run(self, json: bool) -> Outcome {
        let (mut edits, _) = self.contents.read()?;
        for path in &self.delete {
            edits.push(Action::delete(path).map_err(usage)?);
        }
        if edits.is_empty() && self.action.is_empty() && self.chess_move.is_none() {
            return Err(usage(
                "there is nothing to draft; give --move, --action, --post, --delete, --roster or --rules",
            ));
        }
        let client = self.log.remote.client()?;
        let status = client.log_status(self.log.log)?;
        let contract = self.contract_in(&status)?;
        let mut actions: Vec<Action> =
            self.action.iter().map(|name| Action::named(name.to_ascii_uppercase())).collect();
        let floats = self.lifetime.floats(&status, &contract, &[&actions[..], &edits[..]].concat())?;
        actions.extend(self.game_actions(&status, &contract, floats)?);
        actions.extend(edits);
        let commit = if floats {
            self.lifetime.floating(&client, &status, &contract, actions)?
        } else {
            self.lifetime.on_head(&status, &contract, actions)?
        };
        commit.check_version(status.version).map_err(usage)?;
        let draft = commit.signed_by([]);
        if status.game.is_some() {
            // Nobody should be asked to sign a commit that the game could not read.
            chess::Intent::of(draft.commit.change()).map_err(usage)?;
        }
        let Some(path) = &self.out else {
            terminal::json(&draft);
            return Ok(true);
        };
        draft_file::save(path, &draft)?;
        if json {
            terminal::json(&json!({"id": draft.commit.id(), "file": path.to_string_lossy()}));
        } else {
            say!("drafted for {}: {}", quoted(&contract), describe::change(draft.commit.change()));
            if status.version != Version::One {
                say!("{}", dim(describe::lifetime(&draft.commit)));
            }
        }
        Ok(true)
    }

    /// The actions for `--move`, and those that tie a move or a named action in a game to this turn.
    fn game_actions(&self, status: &LogStatus, contract: &str, floats: bool) -> Result<Vec<Action>> {
        let Some(text) = &self.chess_move else {
            let is_game_action = !self.action.is_empty() && status.game.is_some();
            return Ok(if is_game_action { status.playing()?.play.turn_actions()? } else { Vec::new() });
        };
        let game = status.playing()?;
        anyhow::ensure!(game.play.turn == contract, "it is {}'s turn; wait for that move", game.play.turn);
        let legal = game.play.find_move(text)?;
        Ok(if floats { game.floating_move_actions(legal)? } else { game.play.move_actions(legal)? })
    }

    /// The contract that was named, or else the side to move, or else the log's only contract.
    fn contract_in(&self, status: &LogStatus) -> Result<String> {
        if let Some(named) = &self.contract {
            return Ok(named.clone());
        }
        if self.chess_move.is_some()
            && let Some(game) = &status.game
        {
            return Ok(game.play.turn.clone());
        }
        let names: Vec<&String> = status.contracts.keys().collect();
        if let [only] = names[..] {
            return Ok(only.clone());
        }
        let choices = list(names.iter().map(|name| quoted(name)), "or");
        Err(usage(format!("say which contract the commit is for: {choices}")))
    }
}
