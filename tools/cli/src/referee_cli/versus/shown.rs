//! What these commands print: boards, moves and results.

use peer::Reading;
use referee::chess::{merge_patch, side_name};
use referee::protocol::Game;
use serde_json::{Value, json};
use shakmaty::Color;
use wording::printable;

use crate::terminal;

/// Where a challenge stands for the player of `side`, with their legal moves if it is their turn.
pub fn reading(reading: &Reading, side: Color, json: bool) {
    match reading {
        Reading::Asked(who) if json => terminal::json(&json!({"asked": who})),
        Reading::Declined(why) if json => terminal::json(&json!({"declined": why})),
        Reading::Game(_, game) if json => terminal::json(&game.document().to_json()),
        Reading::Game(_, game) => {
            let offering = Color::ALL.into_iter().filter(|side| game.ending.is_none() && game.draw_offers[*side]);
            let offers: String = offering.map(|side| format!(" · {} offers a draw", side_name(side))).collect();
            say!("{}{offers}", game.document());
            if game.is_turn_of(side) {
                say!("\n{}", game.board.marked_list().trim_end());
            }
        }
        other => say!("{}", summary(other, side)),
    }
}

/// The same in one line.
pub fn summary(reading: &Reading, side: Color) -> String {
    let line = match reading {
        Reading::Asked(who) if side == Color::Black => who.clone(),
        Reading::Asked(_) => "no answer yet".into(),
        Reading::Declined(why) => format!("declined: {why}"),
        Reading::Game(_, game) => {
            format!("{:.60} v {:.60} · {}", game.names.white, game.names.black, game.document().caption())
        }
    };
    printable(&line).into_owned()
}

/// Prints a game as it goes on: a board for each change, or the document and then merge patches, one on each line.
pub struct Broadcast {
    json: bool,
    known: Value,
    seen: usize,
}

impl Broadcast {
    pub fn new(json: bool) -> Self {
        Self { json, known: Value::Null, seen: usize::MAX }
    }

    pub fn show(&mut self, game: &Game) {
        for document in game.document().since(self.seen) {
            let now = document.to_json();
            match merge_patch(&self.known, &now) {
                Some(patch) if self.json => terminal::json_text(&patch.to_string()),
                Some(_) => say!("{}{document}", if self.known.is_null() { "" } else { "\n" }),
                None => {}
            }
            (self.known, self.seen) = (now, document.moves_made());
        }
    }
}
