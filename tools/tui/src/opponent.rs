//! The machine across the board, whose key this folder holds.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use anyhow::Result;
use ledger::{LogId, SecretKey};
use player::{Machine, Remote, Spec, referee_is_away};
use protocol::Game;
use shakmaty::Color;

use crate::folder::Folder;
use crate::state::Activity;
use crate::worker::Job;

pub struct Opponent {
    pub key: SecretKey,
    folder: Folder,
    /// The person's choice for every game, if they made one.
    chosen: Option<Spec>,
    running: Option<(Spec, Arc<Machine>)>,
    /// The last turn that was begun, and why it failed if it has.
    turn: Option<(String, Option<String>)>,
}

/// A name for one turn of the side to move. A takeback changes it, because the machine signs for that.
fn turn_name(game: &Game) -> String {
    let head = game.sides[game.board.turn()].head.map(|head| head.to_string()).unwrap_or_default();
    format!("{:.16}-{}-{head:.16}", game.log, game.board.ply())
}

impl Opponent {
    /// A machine that the person has chosen is started now, so that a mistake shows at once.
    pub fn new(folder: Folder, chosen: Option<Spec>) -> Result<Self> {
        let mut opponent =
            Self { key: folder.key("machine")?, folder, chosen: chosen.clone(), running: None, turn: None };
        chosen.map(|spec| opponent.machine(spec)).transpose()?;
        Ok(opponent)
    }

    /// Who plays in `log`, or in the game that follows it.
    pub fn spec(&self, log: Option<LogId>) -> Spec {
        self.chosen.clone().or_else(|| self.folder.opponent(log?)).unwrap_or_default()
    }

    pub fn machine(&mut self, spec: Spec) -> Result<Arc<Machine>> {
        let kept = self.running.take().filter(|(running, _)| *running == spec).map(|(_, machine)| machine);
        let machine = kept.map_or_else(|| Machine::start(&spec).map(Arc::new), Ok)?;
        self.running = Some((spec, machine.clone()));
        Ok(machine)
    }

    /// Its side, if it plays in this game.
    pub fn side(&self, game: &Game) -> Option<Color> {
        game.side_of(&[self.key.public()])
    }

    /// Has it do what is due. A turn is taken once, on a thread of its own.
    pub fn attend(&mut self, remote: &Remote, game: &Game, jobs: &Sender<Job>) -> Result<Activity> {
        let Some(side) = self.side(game).filter(|_| game.ending.is_none()) else { return Ok(Activity::Idle) };
        let spec = self.spec(Some(game.log));
        if spec.answer_offers(remote, game, side, &self.key)? || !game.is_turn_of(side) {
            return Ok(Activity::Idle);
        }
        if self.turn.as_ref().is_none_or(|(begun, _)| *begun != turn_name(game)) {
            self.folder.keep_opponent(game.log, &spec)?;
            self.begin(spec, remote, game, jobs);
        }
        Ok(self.turn.as_ref().and_then(|(_, failure)| failure.clone()).map_or(Activity::Thinking, Activity::Stuck))
    }

    /// Has `spec` take this turn. Of several boards on one game only the first asks it; the others find the move made.
    pub fn begin(&mut self, spec: Spec, remote: &Remote, game: &Game, jobs: &Sender<Job>) {
        let (name, machine, log) = (turn_name(game), self.machine(spec), game.log);
        self.turn = Some((name.clone(), None));
        let (folder, remote, key, jobs) = (self.folder.clone(), remote.clone(), self.key.clone(), jobs.clone());
        std::thread::spawn(move || {
            let taken = folder.alone(&name, || {
                let (machine, game) = (machine?, remote.game(log)?);
                if turn_name(&game) == name && game.ending.is_none() {
                    machine.take_turn(&remote, &game, &key, machine.name() != game.names[game.board.turn()])?;
                }
                Ok(())
            });
            jobs.send(Job::Thought(name, taken))
        });
    }

    /// Notes how a turn went. One that failed for want of the referee is begun again once that is back.
    pub fn finished(&mut self, name: &str, taken: Result<()>) {
        if self.turn.as_ref().is_some_and(|(begun, _)| begun == name) {
            self.turn = taken
                .err()
                .filter(|error| !referee_is_away(error))
                .map(|error| (name.into(), Some(format!("{error:#}"))));
        }
    }
}
