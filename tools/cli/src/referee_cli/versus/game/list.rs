//! `referee game list`.

use chess::side_name;
use peer::{Correspondence, Folder};
use serde_json::{Value, json};
use wording::printable;

use crate::outcome::Outcome;
use crate::referee_cli::versus::shown;
use crate::terminal;

/// How many closed games are listed, after all the open ones.
const CLOSED_GAMES: usize = 20;

pub fn print(folder: &Folder, json: bool) -> Outcome {
    let (open, closed): (Vec<_>, Vec<_>) = Correspondence::all(folder)?.into_iter().partition(Correspondence::is_open);
    let games = open.into_iter().chain(closed.into_iter().take(CLOSED_GAMES));
    if json {
        let rows: Vec<Value> = games.map(json_row).collect();
        terminal::json(&json!({"games": rows}));
    } else {
        for mut ours in games {
            let summary = summary(&mut ours);
            say!("{:.8}  {}  {summary}", ours.id(), side_name(ours.side()));
        }
    }
    Ok(true)
}

fn json_row(mut ours: Correspondence) -> Value {
    let summary = summary(&mut ours);
    json!({
        "game": ours.id(),
        "side": side_name(ours.side()),
        "peer": ours.peer(),
        "open": ours.is_open(),
        "summary": summary,
    })
}

/// A game that cannot be read is listed with the reason, so that it does not hide the others.
fn summary(ours: &mut Correspondence) -> String {
    match ours.read() {
        Ok(reading) => shown::summary(&reading, ours.side()),
        Err(error) => printable(&error.to_string()).into_owned(),
    }
}
