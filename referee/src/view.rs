//! A log as its readers see it: the documents of the HTTP interface.

use ledger::Sequencer;
use serde_json::{Map, Value, json};
use shakmaty::{ByColor, Color, Position};

use crate::chess::{Board, Document, Game, side_name, uci};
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
        let details = [
            ("legal", legal(game.board(), game.ending().is_none())),
            ("moves", game.moves().iter().map(|(_, san)| san.to_string()).collect()),
            ("draw_offers", sides(game.draw_offers())),
            ("takeback_offers", sides(game.takeback_offers())),
            ("dispute", json!(game.dispute())),
            ("deadline", json!(log.deadline().map(|time| time.min(contract_lang::limits::MAX_INTEGER.unsigned_abs())))),
            ("options", game.options().to_json()),
        ];
        members.extend(details.map(|(name, value)| (name.to_owned(), value)));
    }
    status
}

/// The names of the sides for which something holds.
pub fn sides(holds: ByColor<bool>) -> Value {
    [Color::White, Color::Black].into_iter().filter(|side| holds[*side]).map(side_name).collect()
}

/// The legal moves as a status lists them; none unless the game is `running`.
pub fn legal(board: &Board, running: bool) -> Value {
    let moves = board.position().legal_moves().into_iter().filter(|_| running);
    moves
        .map(|m| json!({"uci": uci(m), "san": board.san(m).to_string(), "agent": board.mover(m).to_string()}))
        .collect()
}

/// The document of a log, if it is a game.
pub fn document(log: &Log) -> Option<Document> {
    let (game, name) = (log.game()?, |side| log.charter().shown_name(side).unwrap_or(side).to_owned());
    let names = ByColor::new_with(|side| name(side_name(side)));
    Some(Document::of(log.id(), names, (game.start(), game.moves()), game.ending(), game.dispute()))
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
