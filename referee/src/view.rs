//! A log as its readers see it: the documents of the HTTP interface.

use ledger::Sequencer;
use serde_json::{Map, Value, json};
use shakmaty::{ByColor, Color, Position};

use crate::chess::{Game, side_name, uci};
use crate::{Error, Log};

/// A log in a list: its contracts, and where its game stands.
pub fn summary(log: &Log) -> Value {
    let contracts = log.accounts().iter().map(|(name, account)| {
        let shown = log.charter().shown_name(name);
        (name.clone(), json!({"head": account.head(), "founder": account.founder(), "name": shown}))
    });
    let contracts: Map<_, _> = contracts.collect();
    let mut summary = json!({"log": log.id(), "size": log.size(), "created": log.created(), "contracts": contracts});
    if let Some(game) = log.game() {
        summary["game"] = game.position().into();
    }
    summary
}

/// The summary, with all that a player needs for the next move.
pub fn status(log: &Log) -> Value {
    let mut status = summary(log);
    if let (Some(game), Some(members)) = (log.game(), status.get_mut("game").and_then(Value::as_object_mut)) {
        let sides = |offers: ByColor<bool>| -> Value {
            [Color::White, Color::Black].into_iter().filter(|side| offers[*side]).map(side_name).collect()
        };
        let details = [
            ("legal", legal(game)),
            ("moves", game.moves().iter().map(|(_, san)| san.to_string()).collect()),
            ("draw_offers", sides(game.draw_offers())),
            ("takeback_offers", sides(game.takeback_offers())),
            ("deadline", json!(log.deadline().map(|time| time.min(contract_lang::limits::MAX_INTEGER.unsigned_abs())))),
            ("options", game.options().to_json()),
        ];
        members.extend(details.map(|(name, value)| (name.to_owned(), value)));
    }
    status
}

fn legal(game: &Game) -> Value {
    let board = game.board();
    let moves = board.position().legal_moves().into_iter().filter(|_| game.ending().is_none());
    moves
        .map(|m| json!({"uci": uci(m), "san": board.san(m).to_string(), "agent": board.mover(m).to_string()}))
        .collect()
}

/// One contract: its head, state, rules and open proposals.
pub fn contract(sequencer: &Sequencer<Game>, name: &str) -> Result<Value, Error> {
    let account = sequencer.log().account(name)?;
    let rules: Value = account
        .contract()
        .rules()
        .map(|rule| json!({"name": rule.name(), "formula": rule.text(), "english": rule.english()}))
        .collect();
    Ok(json!({
        "head": account.head(), "founder": account.founder(), "state": account.contract().state(), "rules": rules,
        "proposals": sequencer.proposals(name)?,
    }))
}
