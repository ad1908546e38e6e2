//! `referee game wait`.

use std::time::{Duration, Instant};

use anyhow::Result;
use ledger::LogId;
use peer::{Correspondence, Reading};
use serde_json::json;

use super::selection::Selection;
use crate::outcome::Outcome;
use crate::referee_cli::versus::outage::PAUSE;
use crate::referee_cli::versus::shown;
use crate::terminal;

/// Polls the player's games until one needs the player, and prints that one. After `limit`, it prints the first.
pub fn until_due(selection: &Selection, limit: Duration, json: bool) -> Outcome {
    let deadline = Instant::now() + limit;
    let mut is_late = limit.is_zero();
    let mut games = poll(selection)?;
    // The player has seen the draw offers that stand now. If they counted, every wait would end at once.
    let old_offers: Vec<LogId> = games.iter().filter(|game| game.has_draw_offer()).map(|game| game.ours.id()).collect();
    let has_new_offer = |game: &Polled| game.has_draw_offer() && !old_offers.contains(&game.ours.id());
    loop {
        if let Some(due) = games.iter().position(|game| game.is_due() || has_new_offer(game)) {
            return show(games, due, json);
        }
        if is_late {
            break;
        }
        std::thread::sleep(PAUSE);
        // The clock is read before the games are, so that what is printed is never older than the deadline.
        is_late = Instant::now() >= deadline;
        games = poll(selection)?;
    }
    if !games.is_empty() {
        return show(games, 0, json);
    }
    if json {
        terminal::json(&json!({}));
    } else {
        say!("no game and no challenge");
    }
    Ok(true)
}

/// A game or a challenge, with what came of reading it.
struct Polled {
    ours: Correspondence,
    reading: Result<Reading>,
}

impl Polled {
    /// Whether the player has to act, or to hear that it is over.
    fn is_due(&self) -> bool {
        match &self.reading {
            Ok(Reading::Asked(_)) => self.ours.is_asked(),
            Ok(Reading::Declined(_)) => true,
            Ok(Reading::Game(_, game)) => !game.is_turn_of(self.ours.side().other()),
            // The opponent's peer may come back by itself. If the player's own is down, the player has to start it.
            Err(_) => self.ours.peer().is_none(),
        }
    }

    /// Whether the opponent offers a draw.
    fn has_draw_offer(&self) -> bool {
        matches!(&self.reading, Ok(Reading::Game(_, game)) if game.draw_offers[self.ours.side().other()])
    }
}

fn poll(selection: &Selection) -> Result<Vec<Polled>> {
    let mut games = Vec::new();
    for mut ours in selection.candidates()? {
        let reading = ours.read();
        games.push(Polled { ours, reading });
    }
    Ok(games)
}

/// Prints the game at `index`, with its id if there are others, and closes it if it has ended.
fn show(mut games: Vec<Polled>, index: usize, json: bool) -> Outcome {
    let is_one_of_several = games.len() > 1;
    let Polled { mut ours, reading } = games.swap_remove(index);
    let reading = reading?;
    if is_one_of_several && !json {
        say!("game {:.8}", ours.id());
    }
    shown::reading(&reading, ours.side(), json);
    ours.settle(&reading)?;
    Ok(true)
}
