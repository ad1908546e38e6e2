//! `contract status --key`: the values, keys and rules of an audited log, at any entry.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use chess::Board;
use client::GameStatus;
use contract_lang::Type;
use ledger::LogId;
use referee::Log;
use serde::Serialize;
use serde_json::{Value, json};
use wording::{count, printable};

use super::verified::{VerifiedLog, no_such_entry};
use crate::describe;
use crate::outcome::{Outcome, usage};
use crate::rows::{self, Format};
use crate::terminal::{self, bold, dim};

/// A log as it was just after one entry.
#[derive(Serialize)]
struct Moment {
    log: LogId,
    entry: u64,
    time: u64,
    contracts: BTreeMap<String, wire::Contract>,
    game: Option<GameStatus>,
}

impl Moment {
    fn of(log: &Log) -> Self {
        let contracts =
            log.accounts().iter().map(|(name, account)| (name.clone(), wire::Contract::without_proposals(account)));
        let game = log.game().map(|game| chess::status(game, log.deadline()).play);
        Self { log: log.id(), entry: log.size() - 1, time: log.time(), contracts: contracts.collect(), game }
    }
}

/// Shows one `contract` of the log or all of them, just after the entry `at` or at its end.
pub fn show(
    source: &VerifiedLog,
    file: Option<&Path>,
    contract: Option<&str>,
    at: Option<u64>,
    format: Format,
    json: bool,
) -> Outcome {
    let mut wanted = None;
    let log = source.read(file, &mut |log, entry, _| {
        if at == Some(entry.index) {
            wanted = Some(Moment::of(log));
        }
        Ok(())
    })?;
    let mut moment = match at {
        Some(index) => wanted.ok_or_else(|| no_such_entry(index, &log))?,
        None => Moment::of(&log),
    };
    if let Some(name) = contract {
        log.account(name).map_err(usage)?;
        moment.contracts.retain(|other, _| other == name);
    }
    match format {
        Format::Text if json => terminal::json(&moment),
        Format::Text => print_text(&moment, log.size()),
        Format::Jsonl => items(&moment).iter().for_each(|item| terminal::json_text(&json!(item).to_string())),
        Format::Csv => print_csv(&moment)?,
    }
    Ok(true)
}

fn print_text(moment: &Moment, size: u64) {
    let Moment { log, entry, time, contracts, game } = moment;
    say!("log {log} is sound, and has {}", count(size, "entry"));
    say!("This is how it stood just after entry {entry}, of {}.", describe::time(*time));
    if let Some(game) = game {
        let diagram = Board::from_fen(&game.fen).map(|board| board.diagram()).unwrap_or_default();
        say!("\n{diagram}\n{}", bold(describe::turn_or_result(game)));
    }
    // The reverse order puts White before Black.
    for (name, contract) in contracts.iter().rev() {
        say!("\n{}", bold(printable(name)));
        let (keys, values): (Vec<_>, Vec<_>) = contract.state.under("/").partition(|(path, _)| path.kind() == Type::Id);
        say!("  {}", count(contract.rules.len(), "rule"));
        for rule in &contract.rules {
            let ended = if rule.ended { " (ended)" } else { "" };
            say!("    {}{ended}: {}\n      {}", rule.name, printable(&rule.formula), dim(printable(&rule.english)));
        }
        for (noun, posted) in [("key", keys), ("value", values)] {
            say!("  {}", count(posted.len(), noun));
            posted.iter().for_each(|(path, value)| say!("    {path} = {}", printable(&value.to_string())));
        }
    }
}

/// One rule, key or value.
#[derive(Serialize)]
struct Item<'a> {
    entry: u64,
    date: String,
    contract: &'a str,
    /// `rule`, `ended rule`, `key` or `value`.
    kind: &'static str,
    /// The rule's name, or the path.
    name: &'a str,
    value: Value,
    /// The value for a spreadsheet.
    #[serde(skip)]
    cell: String,
}

fn items(moment: &Moment) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    for (contract, terms) in &moment.contracts {
        let date = rows::exact_time(moment.time);
        let mut add = |kind, name, value, cell| {
            items.push(Item { entry: moment.entry, date: date.clone(), contract, kind, name, value, cell });
        };
        for rule in &terms.rules {
            let kind = if rule.ended { "ended rule" } else { "rule" };
            add(kind, &rule.name, json!(rule.formula), rows::text_cell(&rule.formula));
        }
        for (path, value) in terms.state.under("/") {
            let kind = if path.kind() == Type::Id { "key" } else { "value" };
            add(kind, path.as_str(), value.clone(), rows::value_cell(path, value));
        }
    }
    items
}

fn print_csv(moment: &Moment) -> Result<()> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(["entry", "date", "contract", "kind", "name", "value"])?;
    for Item { entry, date, contract, kind, name, cell, .. } in items(moment) {
        table.write_record([
            entry.to_string(),
            date,
            rows::text_cell(contract),
            kind.into(),
            rows::text_cell(name),
            cell,
        ])?;
    }
    terminal::raw(&table.into_inner()?);
    Ok(())
}
