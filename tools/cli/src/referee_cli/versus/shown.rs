//! What these commands print: boards, moves and results.

use chess::{merge_patch, side_name};
use peer::Reading;
use referee::protocol;
use serde_json::{Value, json};
use shakmaty::Color;
use wording::printable;

use crate::terminal;

/// Prints where a challenge stands for the player of `side`, with their legal moves if it is their turn.
pub fn reading(reading: &Reading, side: Color, json: bool) {
    match reading {
        Reading::Asked(who) if json => terminal::json(&json!({"asked": who})),
        Reading::Declined(why) if json => terminal::json(&json!({"declined": why})),
        Reading::Game(_, game) if json => terminal::json(&game.document().to_json()),
        Reading::Game(_, game) => {
            let mut offers = String::new();
            for color in Color::ALL {
                if game.ending.is_none() && game.draw_offers[color] {
                    offers.push_str(&format!(" · {} offers a draw", side_name(color)));
                }
            }
            say!("{}{offers}", game.document());
            if game.is_turn_of(side) {
                say!("\n{}", game.board.marked_list().trim_end());
            }
        }
        other => say!("{}", summary(other, side)),
    }
}

/// Where a challenge stands for the player of `side`, in one line.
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

/// Prints a game as it goes on. As text, each change gives a board. As JSON, the first line is the game's document, and
/// each later line is a merge patch (RFC 7396) to it.
pub struct Broadcast {
    json: bool,
    /// The document that was shown last, or null before the first.
    last_shown: Value,
    /// It starts at `usize::MAX`, so that a game under way is shown from its present position and not from its start.
    moves_shown: usize,
}

impl Broadcast {
    pub fn new(json: bool) -> Self {
        Self { json, last_shown: Value::Null, moves_shown: usize::MAX }
    }

    /// Prints whatever has happened since the last call.
    pub fn show(&mut self, game: &protocol::GameView) {
        for document in game.document().since(self.moves_shown) {
            let current = document.to_json();
            if let Some(patch) = merge_patch(&self.last_shown, &current) {
                if self.json {
                    terminal::json_text(&patch.to_string());
                } else if self.last_shown.is_null() {
                    say!("{document}");
                } else {
                    say!("\n{document}");
                }
            }
            self.last_shown = current;
            self.moves_shown = document.moves_made();
        }
    }
}
