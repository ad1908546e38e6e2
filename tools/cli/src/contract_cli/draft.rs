//! `contract draft`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use client::Status;
use contract_lang::Action;
use serde_json::json;
use wording::{list, quoted};

use super::contents::Contents;
use super::draft_file;
use super::flags::RemoteLog;
use crate::outcome::{Outcome, usage};
use crate::{describe, terminal};

/// Draft a commit on a contract's head, for others to sign
#[derive(Args)]
#[command(
    after_help = "Examples:\n  contract draft --move e4 -o move.json\n  contract draft black --action RESIGN -o resign.json"
)]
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
        let status = self.log.remote.client()?.status(self.log.log)?;
        let contract = self.contract_in(&status)?;
        let mut actions = self.named_actions_and_move(&status, &contract)?;
        actions.extend(edits);
        let draft = status.draft(&contract, actions).map_err(usage)?.signed_by([]);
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
        }
        Ok(true)
    }

    /// The actions for `--action` and `--move`. In a game, they include those that tie the commit to this turn.
    fn named_actions_and_move(&self, status: &Status, contract: &str) -> Result<Vec<Action>> {
        let mut actions: Vec<Action> =
            self.action.iter().map(|name| Action::named(name.to_ascii_uppercase())).collect();
        if let Some(text) = &self.chess_move {
            let game = status.playing()?;
            anyhow::ensure!(game.turn == contract, "it is {}'s turn; wait for that move", game.turn);
            actions.extend(game.move_actions(game.find_move(text)?)?);
        } else if !actions.is_empty() && status.game.is_some() {
            actions.extend(status.playing()?.turn_actions()?);
        }
        Ok(actions)
    }

    /// The contract that was named, or else the side to move, or else the log's only contract.
    fn contract_in(&self, status: &Status) -> Result<String> {
        if let Some(named) = &self.contract {
            return Ok(named.clone());
        }
        if self.chess_move.is_some()
            && let Some(game) = &status.game
        {
            return Ok(game.turn.clone());
        }
        let names: Vec<&String> = status.contracts.keys().collect();
        if let [only] = names[..] {
            return Ok(only.clone());
        }
        let choices = list(names.iter().map(|name| quoted(name)), "or");
        Err(usage(format!("say which contract the commit is for: {choices}")))
    }
}
