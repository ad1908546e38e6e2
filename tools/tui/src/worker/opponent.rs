//! The machine across the board, whose key this folder holds.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use anyhow::Result;
use ledger::{LogId, SecretKey};
use player::{Machine, Remote, Spec, referee_is_away};
use protocol::GameView;
use shakmaty::Color;

use super::folder::Folder;
use crate::event::Activity;
use crate::job::Job;

pub struct Opponent {
    pub key: SecretKey,
    folder: Folder,
    jobs: Sender<Job>,
    /// The person's choice for every game, if they made one.
    chosen: Option<Spec>,
    /// The machine that was started last, and what it was started from.
    running: Option<(Spec, Arc<Machine>)>,
    /// The turn that is under way, or that has failed.
    turn: Option<Turn>,
}

struct Turn {
    name: String,
    failure: Option<String>,
}

/// A name for one turn of the side to move.
///
/// It includes that side's latest commit. The machine signs a commit to grant a takeback, so a turn that is played
/// again after one has a new name.
fn turn_name(game: &GameView) -> String {
    let head = game.sides[game.board.turn()].head.map(|head| head.to_string()).unwrap_or_default();
    format!("{:.16}-{}-{head:.16}", game.log, game.board.ply())
}

impl Opponent {
    /// A machine that the person has chosen is started now, so that a mistake in the choice shows at once.
    pub fn new(folder: Folder, chosen: Option<Spec>, jobs: Sender<Job>) -> Result<Self> {
        let key = folder.key("machine")?;
        let mut opponent = Self { key, folder, jobs, chosen: chosen.clone(), running: None, turn: None };
        if let Some(spec) = chosen {
            opponent.machine(spec)?;
        }
        Ok(opponent)
    }

    /// Which machine plays in `log`, or in the game that follows it.
    pub fn spec(&self, log: Option<LogId>) -> Spec {
        if let Some(chosen) = &self.chosen {
            return chosen.clone();
        }
        log.and_then(|log| self.folder.opponent(log)).unwrap_or_default()
    }

    /// The machine of `spec`. Unless it is the one that is running, it is started in that one's place.
    pub fn machine(&mut self, spec: Spec) -> Result<Arc<Machine>> {
        if let Some((running_spec, machine)) = &self.running
            && *running_spec == spec
        {
            return Ok(machine.clone());
        }
        // The old machine is let go of first, since it may be a running program.
        self.running = None;
        let machine = Arc::new(Machine::start(&spec)?);
        self.running = Some((spec, machine.clone()));
        Ok(machine)
    }

    /// The machine's side, if it plays in this game.
    pub fn side(&self, game: &GameView) -> Option<Color> {
        game.side_of(&[self.key.public()])
    }

    /// Has the machine answer an offer, or begin its turn if it has not yet. It returns what the machine is doing.
    pub fn act(&mut self, remote: &Remote, game: &GameView) -> Result<Activity> {
        let Some(side) = self.side(game) else { return Ok(Activity::Idle) };
        if game.ending.is_some() {
            return Ok(Activity::Idle);
        }
        let spec = self.spec(Some(game.log));
        let has_answered = spec.answer_offers(remote, game, side, &self.key)?;
        if has_answered || !game.is_turn_of(side) {
            return Ok(Activity::Idle);
        }
        if !self.has_begun(&turn_name(game)) {
            self.folder.keep_opponent(game.log, &spec)?;
            self.begin_turn(spec, remote, game);
        }
        Ok(match &self.turn {
            Some(Turn { failure: Some(why), .. }) => Activity::Stuck(why.clone()),
            _ => Activity::Thinking,
        })
    }

    /// Has the machine of `spec` take this turn, on a thread that ends by sending [`Job::TurnEnded`].
    ///
    /// If several boards show one game, only the first to get the lock asks its machine. The others find the move made.
    pub fn begin_turn(&mut self, spec: Spec, remote: &Remote, game: &GameView) {
        let name = turn_name(game);
        let started = self.machine(spec);
        self.turn = Some(Turn { name: name.clone(), failure: None });

        let log = game.log;
        let folder = self.folder.clone();
        let remote = remote.clone();
        let key = self.key.clone();
        let jobs = self.jobs.clone();
        std::thread::spawn(move || {
            let outcome = folder.with_lock(&name, || {
                let machine = started?;
                let game = remote.game(log)?;
                if turn_name(&game) == name && game.ending.is_none() {
                    let is_stand_in = machine.name() != game.names[game.board.turn()];
                    machine.take_turn(&remote, &game, &key, is_stand_in)?;
                }
                Ok(())
            });
            let _ = jobs.send(Job::TurnEnded { name, outcome });
        });
    }

    /// Notes how a turn went. One that failed because the referee was away is forgotten, so that it is begun again once
    /// the referee is back.
    pub fn turn_ended(&mut self, name: &str, outcome: Result<()>) {
        if !self.has_begun(name) {
            return;
        }
        self.turn = match outcome {
            Ok(()) => None,
            Err(error) if referee_is_away(&error) => None,
            Err(error) => Some(Turn { name: name.into(), failure: Some(format!("{error:#}")) }),
        };
    }

    fn has_begun(&self, turn_name: &str) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.name == turn_name)
    }
}
