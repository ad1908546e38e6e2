//! The threads that follow a host's games and play for its machine.
//!
//! A game that has a thread is awake. One in which nothing has happened for a while rests: it has no thread and does
//! not count towards the host's limit, until someone asks about it.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use a2a::{A2AError, TaskState};
use anyhow::Result;
use backon::{BlockingRetryable, ConstantBuilder};
use ledger::LogId;
use protocol::GameView;
use shakmaty::Color;

use super::Host;
use super::standing::Standing;

/// A game rests once nothing has happened in it for so many milliseconds.
const LONGEST_IDLE: u64 = 10 * 60 * 1000;
/// How long a machine or a referee that has failed is left alone.
const PAUSE: Duration = Duration::from_secs(5);

impl Host {
    /// Goes on with every game that it was playing.
    pub fn resume(self: &Arc<Self>) -> Result<()> {
        for record in self.folder.records()? {
            if record.is_accepted() {
                self.read_and_wake(record.id)?;
            }
        }
        Ok(())
    }

    /// Where a task stands. If its game needs a thread and has none, this starts one.
    pub(crate) fn read_and_wake(self: &Arc<Self>, id: LogId) -> Result<Standing> {
        let standing = self.read(id)?;
        if self.needs_thread(&standing, false) {
            let was_resting = self.awake.lock().insert(id);
            if was_resting {
                let host = self.clone();
                std::thread::spawn(move || host.follow(id));
            }
        }
        Ok(standing)
    }

    /// A running game needs a thread if it has changed lately, or if the machine is to move. The second is no reason
    /// when the thread `has_just_failed`, or a broken machine would keep its game awake for ever.
    fn needs_thread(&self, standing: &Standing, has_just_failed: bool) -> bool {
        let is_recent = referee::system_time() < standing.updated.saturating_add(LONGEST_IDLE);
        let is_machines_turn = self.machine.is_some() && standing.state() == TaskState::Working;
        standing.is_running() && (is_recent || (is_machines_turn && !has_just_failed))
    }

    /// Follows a game, and plays for the machine, until the game ends or rests or its task is gone.
    fn follow(&self, id: LogId) {
        while let Ok(ControlFlow::Continue(())) = self.act_with_retries(id) {}
        self.awake.lock().remove(&id);
    }

    /// Tries [`Self::act`] until it succeeds. Only an A2A error is final, since that says that there is no such task.
    fn act_with_retries(&self, id: LogId) -> Result<ControlFlow<()>> {
        let mut has_just_failed = false;
        let attempt = || {
            let outcome = self.act(id, has_just_failed);
            has_just_failed = outcome.is_err();
            outcome
        };
        attempt
            .retry(ConstantBuilder::new().with_delay(PAUSE).without_max_times())
            .when(|error| !error.is::<A2AError>())
            .notify(|error, _| {
                tracing::warn!(game = %id, error = format!("{error:#}"), "no move was made; trying again shortly");
            })
            .call()
    }

    /// Answers an offer, makes a move, or waits for the next entry. It breaks if the game needs no thread any more.
    fn act(&self, id: LogId, has_just_failed: bool) -> Result<ControlFlow<()>> {
        let standing = self.read(id)?;
        self.announce_change();
        let Some(game) = &standing.game else { return Ok(ControlFlow::Break(())) };
        if let Some(result) = game.ending {
            tracing::info!(game = %id, %result, "game over");
        }
        if !self.needs_thread(&standing, has_just_failed) {
            return Ok(ControlFlow::Break(()));
        }
        if self.answer_offers(game)? {
            return Ok(ControlFlow::Continue(()));
        }
        if let Some(machine) = &self.machine
            && game.is_turn_of(Color::Black)
        {
            machine.take_turn(&self.remote, game, &self.folder.key, false)?;
        } else {
            self.remote.client.wait(game.log, game.size)?;
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Has the machine answer an offer of a draw or a takeback, and says whether it did.
    pub(super) fn answer_offers(&self, game: &GameView) -> Result<bool> {
        let Some(spec) = &self.terms.player else { return Ok(false) };
        Ok(spec.answer_offers(&self.remote, game, Color::Black, &self.folder.key)?)
    }
}
