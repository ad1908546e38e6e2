//! `referee game wait`.

use std::collections::HashSet;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::Result;
use ledger::LogId;
use peer::{Changes, Correspondence, Reading};
use serde_json::json;

use super::selection::Selection;
use crate::outcome::Outcome;
use crate::referee_cli::versus::shown;
use crate::terminal;

/// Waits until one of the player's games needs the player, and prints that one. After `limit`, it prints the first.
pub fn until_due(selection: &Selection, limit: Duration, json: bool) -> Outcome {
    let deadline = Instant::now() + limit;
    let mut is_late = limit.is_zero();
    let mut news = News::new(selection.changes()?);
    let mut games = read_all(selection)?;
    // The player has seen the draw offers that stand now. If they counted, every wait would end at once.
    let old_offers: Vec<LogId> = games.iter().filter(|game| game.has_draw_offer()).map(|game| game.ours.id()).collect();
    let has_new_offer = |game: &Seen| game.has_draw_offer() && !old_offers.contains(&game.ours.id());
    loop {
        if let Some(due) = games.iter().position(|game| game.is_due() || has_new_offer(game)) {
            return show(games, due, json);
        }
        if is_late {
            break;
        }
        news.wait(&games, deadline);
        // The clock is read before the games are, so that what is printed is never older than the deadline.
        is_late = Instant::now() >= deadline;
        games = read_all(selection)?;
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

/// Hears when the folder or a game may have changed. A thread waits for each.
struct News {
    /// Each message names a game, whose thread has then ended, or is `None` for the folder.
    heard: Receiver<Option<LogId>>,
    sender: Sender<Option<LogId>>,
    awaited: HashSet<LogId>,
}

impl News {
    fn new(mut changes: Changes) -> Self {
        let (sender, heard) = channel();
        let of_folder = sender.clone();
        std::thread::spawn(move || while changes.wait().is_ok() && of_folder.send(None).is_ok() {});
        Self { heard, sender, awaited: HashSet::new() }
    }

    /// Returns when the folder or one of `games` may have changed, or at the `deadline`.
    fn wait(&mut self, games: &[Seen], deadline: Instant) {
        for Seen { ours, reading } in games {
            let id = ours.id();
            if self.awaited.insert(id) {
                let wait = ours.waiter(reading.as_ref().ok());
                let sender = self.sender.clone();
                std::thread::spawn(move || {
                    wait();
                    sender.send(Some(id))
                });
            }
        }
        let first = self.heard.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        for id in first.into_iter().chain(self.heard.try_iter()).flatten() {
            self.awaited.remove(&id);
        }
    }
}

/// A game or a challenge, with what came of reading it.
struct Seen {
    ours: Correspondence,
    reading: Result<Reading>,
}

impl Seen {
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

fn read_all(selection: &Selection) -> Result<Vec<Seen>> {
    let mut games = Vec::new();
    for mut ours in selection.candidates()? {
        let reading = ours.read();
        games.push(Seen { ours, reading });
    }
    Ok(games)
}

/// Prints the game at `index`, with its id if there are others, and closes it if it has ended.
fn show(mut games: Vec<Seen>, index: usize, json: bool) -> Outcome {
    let is_one_of_several = games.len() > 1;
    let Seen { mut ours, reading } = games.swap_remove(index);
    let reading = reading?;
    if is_one_of_several && !json {
        say!("game {:.8}", ours.id());
    }
    shown::reading(&reading, ours.side(), json);
    ours.settle(&reading)?;
    Ok(true)
}
