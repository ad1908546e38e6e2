//! The side that takes challenges. This file has the host itself, and how it reads where a task stands.

mod challenges;
mod message;
mod playing;
mod requests;
mod standing;

use std::collections::HashSet;
use std::sync::Arc;

use a2a::A2AError;
use anyhow::Result;
use ledger::{LogId, PublicKey};
pub use message::MEDIA_TYPES;
use parking_lot::Mutex;
use player::{Machine, Remote, Spec};
use protocol::{GameView, Reader};
use standing::Standing;
pub use standing::parse_task_id;
use tokio::sync::watch;

use crate::folder::Folder;
use crate::record::{Phase, Record, Role};

/// Who a host is, and whom it plays.
pub struct Terms {
    /// What it is called.
    pub name: String,
    /// The machine that plays for it, or `None` if an outside agent answers and moves.
    pub player: Option<Spec>,
    /// The only keys that it plays. If there are none, it plays anyone.
    pub only: Vec<PublicKey>,
    /// The most games and unanswered challenges that it has at once.
    pub most_games: usize,
}

/// A peer that plays Black.
pub struct Host {
    pub(crate) folder: Folder,
    pub(crate) remote: Remote,
    pub(crate) terms: Terms,
    machine: Option<Machine>,
    /// The games that a thread is following.
    awake: Mutex<HashSet<LogId>>,
    /// This is signalled whenever a task may have changed.
    pub(crate) news: watch::Sender<()>,
}

impl Host {
    /// Makes a host and starts its machine. The referee is not asked anything yet.
    pub fn new(folder: Folder, remote: Remote, terms: Terms) -> Result<Arc<Self>> {
        let machine = terms.player.as_ref().map(Machine::start).transpose()?;
        Ok(Arc::new(Self { folder, remote, terms, machine, awake: Mutex::default(), news: watch::Sender::new(()) }))
    }

    /// Where the task of `record` stands. If the challenge is accepted and its log does not exist yet, this creates it.
    pub(crate) fn standing(&self, record: Record) -> Result<Standing> {
        let Record { id, updated, role, .. } = record;
        let Role::Hosted(hosted) = role else {
            return Err(A2AError::task_not_found(&id.to_string()).into());
        };
        let mut standing = Standing { id, hosted, updated, game: None, pgn: None };
        if !standing.hosted.phase.has_game() {
            return Ok(standing);
        }
        let Some(charter) = &standing.hosted.charter else { return Ok(standing) };
        // A log's id depends on its referee's origin as well as on its charter.
        if charter.log_id(&self.remote.identity.origin) != id {
            standing.hosted.phase = Phase::Declined("this game is at a referee that this peer no longer uses".into());
            return Ok(standing);
        }

        let client = &self.remote.client;
        let game = match self.remote.game_view(id)? {
            Some(game) => game,
            None => self.remote.game(client.create(charter)?)?,
        };
        if let Some(last_entry) = client.entries(id, game.size.saturating_sub(1), 1)?.entries.last() {
            standing.updated = updated.max(last_entry.time);
        }
        if game.ending.is_some() {
            standing.pgn = Some(client.pgn(id)?);
        }
        standing.game = Some(game);
        Ok(standing)
    }

    /// The game that was accepted last, if there has been one at this referee.
    pub(crate) fn latest_game(&self) -> Result<Option<GameView>> {
        for record in self.folder.records()? {
            if record.phase().is_some_and(Phase::has_game)
                && let Some(game) = self.standing(record)?.game
            {
                return Ok(Some(game));
            }
        }
        Ok(None)
    }

    /// Where the task with this id stands.
    fn read(&self, id: LogId) -> Result<Standing> {
        match self.folder.record(id)? {
            Some(record) => self.standing(record),
            None => Err(A2AError::task_not_found(&id.to_string()).into()),
        }
    }

    /// Tells the streams and the blocking sends to read their tasks again.
    fn announce_change(&self) {
        self.news.send_replace(());
    }
}
