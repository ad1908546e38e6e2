//! The side that takes challenges: its answers, and the threads that play its games.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use a2a::{A2AError, Message, TaskState, error_code};
use anyhow::{Result, ensure};
use ledger::{Charter, LogId, PublicKey};
use parking_lot::Mutex;
use player::{Machine, Remote, Spec};
use protocol::Game;
use shakmaty::Color;
use tokio::sync::watch;
use wording::{count, quoted};

use crate::Folder;
use crate::folder::{Hosted, Phase, Record, Role};
use crate::messages::Said;
use crate::task::Standing;

/// A game in which nothing has happened for so many milliseconds rests: it has no thread and takes no place, until a
/// message wakes it.
const IDLE: u64 = 10 * 60 * 1000;
/// How long a machine or a referee that has failed is left alone.
const PAUSE: Duration = Duration::from_secs(5);
/// Challenges that came to no game are forgotten beyond this many, the oldest first.
const KEPT_REFUSALS: usize = 200;

const NO_KEY: &str = "every move here is signed, so a challenge must bring your Ed25519 public key; send a data part like \
                      {\"key\": \"64 hex digits\", \"name\": \"what to call you\"}";

/// Who a host is, and whom it plays.
pub struct Terms {
    /// What it is called.
    pub name: String,
    /// What plays for it; `None` if an outside agent answers and moves.
    pub player: Option<Spec>,
    /// The only keys that it plays, if there are any.
    pub only: Vec<PublicKey>,
    /// The games and unanswered challenges that it has at once.
    pub most_games: usize,
}

/// A peer that plays Black.
pub struct Host {
    pub(crate) folder: Folder,
    pub(crate) remote: Remote,
    pub(crate) terms: Terms,
    machine: Option<Machine>,
    /// The games that have a thread.
    awake: Mutex<HashSet<LogId>>,
    /// Is touched whenever a task may have changed.
    pub(crate) news: watch::Sender<()>,
}

impl Host {
    /// Starts its machine. The referee is not asked anything yet.
    pub fn new(folder: Folder, remote: Remote, terms: Terms) -> Result<Arc<Self>> {
        let machine = terms.player.as_ref().map(Machine::start).transpose()?;
        Ok(Arc::new(Self { folder, remote, terms, machine, awake: Mutex::default(), news: watch::Sender::new(()) }))
    }

    /// Goes on with every game that it was playing.
    pub fn resume(self: &Arc<Self>) -> Result<()> {
        let records = self.folder.records()?;
        records
            .iter()
            .filter(|record| record.phase() == Some(&Phase::Accepted))
            .try_for_each(|record| self.look(record.id).map(drop))
    }

    /// Where the task of a record stands. An accepted game is created if it has yet to be.
    pub(crate) fn standing(&self, record: Record) -> Result<Standing> {
        let Record { id, updated, role: Role::Hosted(mut hosted), .. } = record else {
            return Err(A2AError::task_not_found(&record.id.to_string()).into());
        };
        let agreed = hosted.charter.clone().filter(|_| matches!(hosted.phase, Phase::Accepted | Phase::Completed));
        let charter = agreed.clone().filter(|charter| charter.log_id(&self.remote.identity.origin) == id);
        let Some(charter) = charter else {
            if agreed.is_some() {
                hosted.phase = Phase::Declined("this game is at a referee that this peer no longer uses".into());
            }
            return Ok(Standing { id, hosted, updated, game: None, pgn: None });
        };
        let client = &self.remote.client;
        let game = Game::read(&self.remote, id)?.map_or_else(|| self.remote.game(client.create(&charter)?), Ok)?;
        let last = client.entries(id, game.size.saturating_sub(1), 1)?.entries.pop().map_or(0, |entry| entry.time);
        let pgn = game.ending.map(|_| client.pgn(id)).transpose()?;
        Ok(Standing { id, hosted, updated: updated.max(last), game: Some(game), pgn })
    }

    fn read(&self, id: LogId) -> Result<Standing> {
        self.standing(self.folder.record(id)?.ok_or_else(|| A2AError::task_not_found(&id.to_string()))?)
    }

    /// Where a task stands. Asking wakes its game.
    pub(crate) fn look(self: &Arc<Self>, id: LogId) -> Result<Standing> {
        let standing = self.read(id)?;
        if self.needs_thread(&standing, true) && self.awake.lock().insert(id) {
            let host = self.clone();
            std::thread::spawn(move || host.attend(id));
        }
        Ok(standing)
    }

    fn needs_thread(&self, standing: &Standing, able: bool) -> bool {
        let due = able && self.machine.is_some() && standing.state() == TaskState::Working;
        standing.is_running() && (due || referee::system_time() < standing.updated.saturating_add(IDLE))
    }

    /// Follows a game, and plays for the machine, until the game ends or rests.
    fn attend(&self, id: LogId) {
        let mut able = true;
        loop {
            let step = self.read(id).and_then(|standing| {
                self.news.send_replace(());
                let goes_on = self.needs_thread(&standing, able);
                standing
                    .game
                    .iter()
                    .filter_map(|game| game.ending)
                    .for_each(|result| tracing::info!(game = %id, %result, "game over"));
                standing.game.filter(|_| goes_on).map(|game| self.step(&game)).transpose()
            });
            able = step.is_ok();
            match step {
                Ok(Some(())) => {}
                Ok(None) => break,
                Err(error) if error.is::<A2AError>() => break,
                Err(error) => {
                    tracing::warn!(game = %id, error = format!("{error:#}"), "no move was made; trying again shortly");
                    std::thread::sleep(PAUSE);
                }
            }
        }
        self.awake.lock().remove(&id);
    }

    fn step(&self, game: &Game) -> Result<()> {
        match &self.machine {
            _ if self.answer_offers(game)? => {}
            Some(machine) if game.is_turn_of(Color::Black) => {
                machine.take_turn(&self.remote, game, &self.folder.key, false)?
            }
            _ => drop(self.remote.client.wait(game.log, game.size)?),
        }
        Ok(())
    }

    fn answer_offers(&self, game: &Game) -> Result<bool> {
        let answer = |spec: &Spec| spec.answer_offers(&self.remote, game, Color::Black, &self.folder.key);
        Ok(self.terms.player.as_ref().map_or(Ok(false), answer)?)
    }

    /// Takes a message, and says where its task then stands, and whether that is a game which has just been accepted.
    pub(crate) fn receive(self: &Arc<Self>, message: &Message) -> Result<(Standing, bool)> {
        let (said, context) =
            (Said::read(message)?, message.context_id.as_deref().filter(|context| !context.is_empty()));
        let (id, new) = match message.task_id.as_deref().filter(|id| !id.is_empty()) {
            Some(id) => (self.follow_up(task_id(id)?, context, said)?, false),
            None => self.challenged(context, said)?,
        };
        let standing = self.look(id)?;
        self.news.send_replace(());
        let accepted = new && standing.game.is_some();
        Ok((standing, accepted))
    }

    /// The task that answers a challenge, and whether it is new.
    fn challenged(self: &Arc<Self>, context: Option<&str>, Said { key, name, .. }: Said) -> Result<(LogId, bool)> {
        let (_lock, records) = (self.folder.lock()?, self.folder.records()?);
        let theirs =
            |hosted: &Hosted| hosted.charter.as_ref().is_some_and(|charter| charter.founder("white").ok() == key);
        for record in records.iter().filter(|record| record.hosted().is_some_and(theirs)) {
            if record.phase() == Some(&Phase::Asked)
                || (record.phase() == Some(&Phase::Accepted) && self.standing(record.clone())?.is_running())
            {
                return Ok((record.id, false));
            }
        }
        let (name, nonce) = (name.unwrap_or_else(|| "Challenger".into()), format!("{:032x}", fastrand::u128(..)));
        let charter = key.ok_or_else(|| NO_KEY.to_owned()).and_then(|key| {
            let charter = Charter::new(
                &nonce,
                [("white", key), ("black", self.folder.public_key())],
                Some(crate::options().to_json()),
            );
            charter
                .and_then(|charter| charter.with_name("white", &name)?.with_name("black", &self.terms.name))
                .map_err(|why| why.to_string())
        });
        let refusal = charter.as_ref().err().cloned().or_else(|| self.refusal(key?, &records));
        let phase =
            refusal.map_or(if self.machine.is_some() { Phase::Accepted } else { Phase::Asked }, Phase::Declined);
        let id = charter.as_ref().map_or_else(
            |_| LogId(std::array::from_fn(|_| fastrand::u8(..))),
            |charter| charter.log_id(&self.remote.identity.origin),
        );
        tracing::info!(game = %id, from = quoted(&name), answer = ?phase, "challenged");

        let context = context.map_or_else(a2a::new_context_id, str::to_owned);
        self.folder.keep(&Record::new(
            id,
            phase != Phase::Asked,
            Role::Hosted(Hosted { context, charter: charter.ok(), phase }),
        ))?;
        for old in records
            .iter()
            .filter(|record| matches!(record.phase(), Some(Phase::Declined(_) | Phase::Canceled)))
            .skip(KEPT_REFUSALS)
        {
            let _ = std::fs::remove_file(self.folder.file(old.id, "json"));
        }
        // It takes its place before the next challenge is counted.
        self.look(id).map(|_| (id, true))
    }

    fn refusal(&self, key: PublicKey, records: &[Record]) -> Option<String> {
        let against = |record: &&Record| {
            !record.settled && matches!(record.role, Role::Made { opponent, .. } if opponent == Some(key))
        };
        let busy =
            self.awake.lock().len() + records.iter().filter(|record| record.phase() == Some(&Phase::Asked)).count();
        match records.iter().find(against) {
            _ if key == self.folder.public_key() => {
                Some("that is this peer's own key; give the other player another --name".into())
            }
            Some(record) => Some(format!("we have a game running, in which you are Black: {}", record.id)),
            None if !self.terms.only.is_empty() && !self.terms.only.contains(&key) => {
                Some("this peer plays only the keys that it knows".into())
            }
            None => (busy >= self.terms.most_games)
                .then(|| format!("this peer is busy with {}; try again later", count(busy, "game"))),
        }
    }

    fn follow_up(&self, id: LogId, context: Option<&str>, said: Said) -> Result<LogId> {
        let standing = self.read(id)?;
        ensure!(
            context.is_none_or(|context| context == standing.hosted.context),
            A2AError::invalid_params("the contextId is not that task's; leave it out")
        );
        ensure!(
            !standing.state().is_terminal(),
            A2AError::unsupported_operation("that task has ended; a message with no taskId is a new challenge")
        );
        if let Some(envelope) = said.envelope {
            ensure!(
                envelope.commit.log() == id && standing.game.is_some(),
                A2AError::invalid_params("the commit is not for a game of this task")
            );
            match self.remote.client.submit(&envelope) {
                // The task shows it as a dispute.
                Err(client::Error::Refused(problem)) if problem.code == "illegal_move" => {}
                Err(client::Error::Refused(problem)) if problem.code != "busy" => {
                    return Err(A2AError::invalid_params(format!(
                        "the referee refused it as {}: {problem}",
                        problem.code
                    ))
                    .into());
                }
                verdict => drop(verdict?),
            }
        }
        if said.approves {
            ensure!(
                standing.pgn.is_some(),
                A2AError::invalid_params("there is no PGN to approve until the game is over")
            );
            self.conclude(id, Phase::Completed)?;
        } else if standing.is_running() {
            // So that the answer to an offer is in the answer to its message.
            self.answer_offers(&self.remote.game(id)?)?;
        }
        Ok(id)
    }

    fn conclude(&self, id: LogId, phase: Phase) -> Result<()> {
        self.folder.update(id, |record| {
            record.settled |= phase == Phase::Canceled && record.phase() == Some(&Phase::Asked);
            record.set_phase(phase);
            Ok(())
        })
    }

    /// Anyone can send this, so it ends only a task for which the challenger has signed nothing.
    pub(crate) fn cancel(&self, id: LogId) -> Result<Standing> {
        let standing = self.read(id)?;
        let unplayed = !standing.state().is_terminal() && standing.game.as_ref().is_none_or(|game| game.size == 1);
        let why = "only a challenge whose game has no entry yet can be canceled; RESIGN ends a game";
        ensure!(
            unplayed || standing.hosted.phase == Phase::Canceled,
            A2AError::new(error_code::TASK_NOT_CANCELABLE, why)
        );
        self.conclude(id, Phase::Canceled)?;
        self.awake.lock().remove(&id);
        self.news.send_replace(());
        self.read(id)
    }
}

pub fn task_id(text: &str) -> Result<LogId, A2AError> {
    text.parse().map_err(|_| A2AError::task_not_found(&quoted(text)))
}
