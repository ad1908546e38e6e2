//! The requests that change a host's tasks: a message, and a cancellation.
//!
//! A fault of the caller's is an [`A2AError`], which the server passes on. Any other error is the host's own.

use std::sync::Arc;

use a2a::{A2AError, Message, error_code};
use anyhow::{Result, bail, ensure};
use ledger::{Envelope, LogId};

use super::Host;
use super::message::Contents;
use super::standing::{Standing, parse_task_id};
use crate::record::Phase;

/// What came of a message.
pub struct Received {
    /// Where its task stands now.
    pub standing: Standing,
    /// Whether the message was a new challenge, and was accepted at once.
    pub began_game: bool,
}

impl Host {
    /// Takes a message. One that names no task is a challenge.
    pub(crate) fn receive(self: &Arc<Self>, message: &Message) -> Result<Received> {
        let contents = Contents::read(message)?;
        let context = message.context_id.as_deref().filter(|context| !context.is_empty());
        let mut is_new = false;
        let id = match message.task_id.as_deref().filter(|id| !id.is_empty()) {
            Some(id) => {
                let id = parse_task_id(id)?;
                self.follow_up(id, context, contents)?;
                id
            }
            None => {
                let task = self.take_challenge(context, contents)?;
                is_new = task.is_new;
                task.id
            }
        };
        let standing = self.read_and_wake(id)?;
        self.announce_change();
        let began_game = is_new && standing.game.is_some();
        Ok(Received { standing, began_game })
    }

    /// Withdraws a challenge. Anyone can ask for this, so it ends only a task for which the challenger has signed
    /// nothing.
    pub(crate) fn cancel(&self, id: LogId) -> Result<Standing> {
        let standing = self.read(id)?;
        // A log's first entry is its charter.
        let has_commits = standing.game.as_ref().is_some_and(|game| game.size != 1);
        let can_cancel = !has_commits && !standing.state().is_terminal();
        let is_canceled = standing.hosted.phase == Phase::Canceled;
        let why = "only a challenge whose game has no entry yet can be canceled; RESIGN ends a game";
        ensure!(can_cancel || is_canceled, A2AError::new(error_code::TASK_NOT_CANCELABLE, why));

        self.folder.update(id, |record| {
            // An outside agent that never answered has nothing to hear about it.
            if record.is_asked() {
                record.settled = true;
            }
            record.set_phase(Phase::Canceled);
            Ok(())
        })?;
        self.awake.lock().remove(&id);
        self.announce_change();
        self.read(id)
    }

    /// Takes a message on a task that exists.
    fn follow_up(&self, id: LogId, context: Option<&str>, contents: Contents) -> Result<()> {
        let standing = self.read(id)?;
        ensure!(
            context.is_none_or(|context| context == standing.hosted.context),
            A2AError::invalid_params("the contextId is not that task's; leave it out")
        );
        ensure!(
            !standing.state().is_terminal(),
            A2AError::unsupported_operation("that task has ended; a message with no taskId is a new challenge")
        );
        if let Some(envelope) = &contents.envelope {
            ensure!(
                envelope.commit.log() == id && standing.game.is_some(),
                A2AError::invalid_params("the commit is not for a game of this task")
            );
            self.relay(envelope)?;
        }
        if contents.approves {
            ensure!(
                standing.pgn.is_some(),
                A2AError::invalid_params("there is no PGN to approve until the game is over")
            );
            self.folder.update(id, |record| {
                record.set_phase(Phase::Completed);
                Ok(())
            })?;
        } else if standing.is_running() {
            // An offer is answered here, and not left to the game's thread, so that the reply to this message shows it.
            self.answer_offers(&self.remote.game(id)?)?;
        }
        Ok(())
    }

    /// Submits the challenger's commit to the referee.
    fn relay(&self, envelope: &Envelope) -> Result<()> {
        match self.remote.client.submit(envelope) {
            Ok(_) => Ok(()),
            // The referee has counted the try, and the task shows it as a dispute.
            Err(client::Error::Refused(problem)) if problem.code == "illegal_move" => Ok(()),
            // Any refusal is the caller's fault, unless the referee was only busy.
            Err(client::Error::Refused(problem)) if problem.code != "busy" => {
                bail!(A2AError::invalid_params(format!("the referee refused it as {}: {problem}", problem.code)))
            }
            Err(error) => Err(error.into()),
        }
    }
}
