//! `contract draft`, and draft files: an envelope that gathers signatures as it is passed around.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use client::Status;
use contract_lang::{Action, RuleFile, Type};
use ledger::Envelope;
use serde_json::{Value, json};
use wording::{list, quoted};

use super::RemoteLog;
use crate::outcome::{Outcome, usage};
use crate::roster::Roster;
use crate::{describe, input, terminal};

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

/// What both a first commit and a later one can hold.
#[derive(Args)]
pub struct Contents {
    /// Post the keys in a roster file
    #[arg(long, value_name = "FILE")]
    roster: Vec<PathBuf>,
    /// Add the rules in a rule file
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// Post a value; for an .id path, a key or a .pub file
    #[arg(long, value_name = "PATH=VALUE", value_parser = input::pair)]
    post: Vec<(String, String)>,
}

impl Contents {
    /// The actions, and the rule files from which some of them came.
    pub fn read(&self) -> Result<(Vec<Action>, Vec<RuleFile>)> {
        let mut actions = Vec::new();
        for file in &self.roster {
            actions.extend(Roster::load(file)?.actions());
        }
        for (path, text) in &self.post {
            let path = contract_lang::Path::new(path).map_err(usage)?;
            let value = match path.kind() {
                Type::Id => input::public_key(text)?.to_string().into(),
                Type::Num | Type::Bool | Type::Json => ledger::json::parse_body(text.as_bytes())
                    .map_err(|_| usage(format!("{path} takes {}, not {}", path.kind().description(), quoted(text))))?,
                _ => Value::from(text.as_str()),
            };
            actions.push(Action::Post { path, value });
        }
        let mut rule_files = Vec::new();
        for path in &self.rules {
            let file = input::rule_file(path)?;
            if file.rules().is_empty() {
                return Err(usage(format!("{} has no rule; check that it is the right file", path.display())));
            }
            actions.extend(file.rules().iter().map(|rule| rule.action()));
            rule_files.push(file);
        }
        Ok((actions, rule_files))
    }
}

impl Draft {
    pub fn run(self, json: bool) -> Outcome {
        let (mut actions, _) = self.contents.read()?;
        actions.extend(self.delete.iter().map(Action::delete).collect::<Result<Vec<_>, _>>().map_err(usage)?);
        if actions.is_empty() && self.action.is_empty() && self.chess_move.is_none() {
            return Err(usage(
                "there is nothing to draft; give --move, --action, --post, --delete, --roster or --rules",
            ));
        }
        let status = self.log.remote.client()?.status(self.log.log)?;
        let contract = self.contract_in(&status)?;
        let mut leading: Vec<Action> =
            self.action.iter().map(|name| Action::named(name.to_ascii_uppercase())).collect();
        if let Some(text) = &self.chess_move {
            let game = status.playing()?;
            anyhow::ensure!(game.turn == contract, "it is {}'s turn; wait for that move", game.turn);
            leading.extend(game.move_actions(game.find_move(text)?)?);
        } else if !leading.is_empty() && status.game.is_some() {
            leading.extend(status.playing()?.turn_actions()?);
        }
        let draft = status.draft(&contract, [leading, actions].concat()).map_err(usage)?.signed_by([]);
        if status.game.is_some() {
            referee::chess::Intent::of(draft.commit.change()).map_err(usage)?;
        }
        let Some(path) = &self.out else {
            terminal::json(&draft);
            return Ok(true);
        };
        save(path, &draft)?;
        if json {
            terminal::json(&json!({"id": draft.commit.id(), "file": path.to_string_lossy()}));
        } else {
            say!("drafted for {}: {}", quoted(&contract), describe::change(draft.commit.change()));
        }
        Ok(true)
    }

    fn contract_in(&self, status: &Status) -> Result<String> {
        let mover = status.game.as_ref().filter(|_| self.chess_move.is_some()).map(|game| &game.turn);
        let only = status.contracts.keys().next().filter(|_| status.contracts.len() == 1);
        let names = || list(status.contracts.keys().map(|name| quoted(name)), "or");
        self.contract
            .as_ref()
            .or(mover)
            .or(only)
            .cloned()
            .ok_or_else(|| usage(format!("say which contract the commit is for: {}", names())))
    }
}

pub fn save(path: &Path, draft: &Envelope) -> Result<()> {
    input::write(path, format!("{:#}\n", json!(draft)).as_bytes())
}

/// Reads a draft file, and checks the signatures that it has.
pub fn load(path: &Path) -> Result<Envelope> {
    let fault = |why: String| usage(format!("{} is not a usable draft: {why}", path.display()));
    let value = ledger::json::parse_file(input::source(path)?.text()).map_err(|error| fault(error.to_string()))?;
    let draft = Envelope::from_json(value).map_err(|error| fault(error.to_string()))?;
    match draft.signatures.iter().find(|(key, signature)| !key.verifies(draft.commit.signed_bytes(), signature)) {
        Some((key, _)) => Err(fault(format!("it was changed after {key} signed it; draft it again"))),
        None => Ok(draft),
    }
}
