//! The thread that talks to the referee: one job at a time, and after each a fresh reading for the screen.

use std::collections::HashSet;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chess::{Declaration, Options, side_name};
use ledger::{Charter, Commit, LogId, SecretKey};
use player::{Link, Remote, Spec, referee_is_away};
use protocol::{Game, Kind, Place, Scene};
use serde_json::{Value, json};
use shakmaty::{ByColor, Color};

use crate::folder::Folder;
use crate::opponent::Opponent;
use crate::state::{Activity, Seen};
use crate::{Against, Event, Page, Settings, Start};

/// How long a referee that does not answer is left alone.
const PAUSE: Duration = Duration::from_millis(500);

pub enum Job {
    Open(LogId),
    /// A new game against the same opponent, with the person on this side.
    New(Color),
    Submit(Commit),
    Undo,
    /// The latest games, or older ones.
    List(Option<u64>),
    /// Another go at a turn that the machine failed: by itself, or by the built-in engine.
    Retry {
        by_engine: bool,
    },
    /// A wait on this log has ended.
    Woken(LogId),
    /// The machine's turn of this name has ended.
    Thought(String, Result<()>),
    /// Is answered once all earlier jobs are done.
    Finish(Sender<()>),
}

pub struct Worker {
    settings: Settings,
    folder: Folder,
    opponent: Opponent,
    remote: Option<Remote>,
    /// What is open, and its game at the last reading.
    link: Option<Link>,
    game: Option<LogId>,
    /// The logs that a thread is waiting on.
    waits: HashSet<LogId>,
    jobs: Sender<Job>,
    events: Sender<Event>,
}

impl Worker {
    /// Opens what is to be shown first, and then goes on in a thread of its own.
    pub fn start(mut settings: Settings, events: Sender<Event>) -> Result<Sender<Job>> {
        let ((jobs, queue), folder) = (channel(), Folder(settings.folder.clone()));
        if settings.keys.is_empty() {
            settings.keys.push(folder.key("person")?);
        }
        let chosen = if let Against::Machine(spec) = &settings.against { Some(spec.clone()) } else { None };
        let (opponent, waits) = (Opponent::new(folder.clone(), chosen)?, HashSet::new());
        let mut worker = Self {
            settings,
            folder,
            opponent,
            remote: None,
            link: None,
            game: None,
            waits,
            jobs: jobs.clone(),
            events,
        };
        worker.connected(Self::open_first)?;
        std::thread::spawn(move || worker.work(&queue));
        Ok(jobs)
    }

    fn open_first(&mut self, remote: &Remote) -> Result<()> {
        let given = self.settings.link.clone().filter(|link| link.place.is_some());
        let (last, inviting) = (self.folder.last(remote), self.settings.against == Against::Guest);
        let last = last.filter(|last| !inviting || matches!(last.place, Some(Place::Table(_))));
        match (self.settings.start, given, last) {
            (Start::Browse, ..) => self.list(remote, None),
            (Start::New(side), Some(link), _) => self.open(remote, link, Some(side)),
            (Start::New(side), None, _) => self.begin(remote, side),
            (Start::Resume, Some(link), _) | (Start::Resume, None, Some(link)) => self.open(remote, link, None),
            (Start::Resume, None, None) if self.settings.link.is_some() && !inviting => self.list(remote, None),
            (Start::Resume, None, None) => self.begin(remote, Color::White),
        }?;
        self.look(remote)
    }

    fn work(&mut self, queue: &Receiver<Job>) {
        let mut patience = Duration::MAX;
        loop {
            match queue.recv_timeout(patience) {
                Ok(Job::Finish(done)) => return drop(done),
                Ok(Job::Woken(log)) => drop(self.waits.remove(&log)),
                Ok(Job::Thought(name, taken)) => self.opponent.finished(&name, taken),
                Ok(job) => {
                    if let Err(error) = self.connected(|worker, remote| worker.perform(remote, &job)) {
                        self.tell(Event::Message(format!("{error:#}")));
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            let failure = self.connected(Self::look).err();
            patience = if failure.is_some() { PAUSE } else { Duration::MAX };
            failure.into_iter().for_each(|error| self.tell(Event::Offline(format!("{error:#}"))));
        }
    }

    fn tell(&self, event: Event) {
        let _ = self.events.send(event);
    }

    /// Runs `work`, and once more on a new connection if the referee had gone: another board may have been serving it.
    fn connected(&mut self, work: impl Fn(&mut Self, &Remote) -> Result<()>) -> Result<()> {
        if let Some(remote) = self.remote.clone() {
            match work(self, &remote) {
                Err(error) if referee_is_away(&error) => self.remote = None,
                done => return done,
            }
        }
        let remote = self.remote.insert((self.settings.connect)()?).clone();
        work(self, &remote)
    }

    fn perform(&mut self, remote: &Remote, job: &Job) -> Result<()> {
        let game = |log: Option<LogId>| anyhow::Ok(remote.game(log.context("no game is open")?)?);
        match job {
            Job::Open(log) => self.open(remote, Link::to_game(remote, *log), None),
            Job::New(side) => match self.link.clone().filter(|link| matches!(link.place, Some(Place::Table(_)))) {
                Some(table) => self.open(remote, table, Some(*side)),
                None => self.begin(remote, *side),
            },
            Job::Submit(commit) => self.submit(remote, commit),
            Job::Undo => self.undo(remote, game(self.game)?),
            Job::List(older) => self.list(remote, *older),
            Job::Retry { by_engine } => {
                let (game, spec) =
                    (game(self.game)?, if *by_engine { Spec::Engine } else { self.opponent.spec(self.game) });
                if self.opponent.side(&game).is_some_and(|side| game.is_turn_of(side)) {
                    self.opponent.begin(spec, remote, &game, &self.jobs);
                }
                Ok(())
            }
            Job::Woken(_) | Job::Thought(..) | Job::Finish(_) => Ok(()),
        }
    }

    fn submit(&self, remote: &Remote, commit: &Commit) -> Result<()> {
        Ok(remote.client.submit(&commit.signed_by(&self.settings.keys)).map(drop)?)
    }

    fn list(&self, remote: &Remote, older: Option<u64>) -> Result<()> {
        self.tell(Event::Games(Page::read(&remote.client, older)?, older.is_none()));
        Ok(())
    }

    fn begin(&mut self, remote: &Remote, side: Color) -> Result<()> {
        let person = &self.settings.keys[0];
        if self.settings.against == Against::Guest {
            let table = Link::to_new_table(remote, person)?;
            return self.open(remote, table, Some(side));
        }
        let (person, spec) = (person.public(), self.opponent.spec(self.game));
        let founders = [(side_name(side), person), (side_name(!side), self.opponent.key.public())];
        let charter =
            Charter::new(&format!("{:032x}", fastrand::u128(..)), founders, Some(Options::default().to_json()))?
                .with_name(side_name(side), &self.settings.name)?
                .with_name(side_name(!side), &self.opponent.machine(spec.clone())?.name())?;
        let log = remote.client.create(&charter)?;
        self.folder.keep_opponent(log, &spec)?;
        self.open(remote, Link::to_game(remote, log), None)
    }

    /// At a table the person sits down if they can, and begins a game as `side`; as White, if none has been begun.
    fn open(&mut self, remote: &Remote, link: Link, side: Option<Color>) -> Result<()> {
        let (keys, place) = (&self.settings.keys, link.place.context("the link names no game")?);
        let seated = link.sit(remote, &keys[0], Kind::Person, Some(&self.settings.name), false);
        let at_table = matches!(place, Place::Table(_));
        ensure!(at_table || side.is_none(), "that link is to one game; for a new one, give the referee's URL alone");
        let chosen = remote.arrange(place, keys, "get_board", Value::Null)?["table"]["sideChosen"] == true;
        match (seated, side.or((at_table && !chosen).then_some(Color::White))) {
            (Ok(()), Some(side)) => {
                let choice = json!({"side": side_name(side), "engine": self.opponent.key.public()});
                remote.arrange(place, keys, "choose_side", choice)?;
            }
            (Err(error), _) if link.invitation.is_some() => self.tell(Event::Message(error.to_string())),
            _ => {}
        }
        self.folder.keep_last(remote, &link)?;
        self.link = Some(link);
        Ok(())
    }

    /// Grants the other side's takeback, or else asks for one. The machine grants it at once; if its move gets in between,
    /// the offer lapses and is made again.
    fn undo(&self, remote: &Remote, mut game: Game) -> Result<()> {
        let keys: Vec<_> = self.settings.keys.iter().map(SecretKey::public).collect();
        let side = game.side_of(&keys).context("you are watching")?;
        if game.takeback_offers[!side] {
            return self.submit(remote, &game.draft_declaration(side, Declaration::AcceptTakeback, None)?);
        }
        let mut offered = Ok(());
        for _ in 0..2 {
            let before = game.moves.len();
            offered = self.submit(remote, &game.draft_declaration(side, Declaration::OfferTakeback, None)?);
            if offered.is_ok() && self.opponent.side(&game).is_some() {
                let granting = game.draft_declaration(!side, Declaration::AcceptTakeback, None)?;
                remote.submit(&granting, std::slice::from_ref(&self.opponent.key))?;
            }
            game = remote.game(game.log)?;
            if game.moves.len() <= before {
                break;
            }
        }
        offered
    }

    /// Reads what is open, shows it, has the machine do its part, and waits for more.
    fn look(&mut self, remote: &Remote) -> Result<()> {
        let Some((link, place)) = self.link.as_ref().and_then(|link| Some((link, link.place?))) else { return Ok(()) };
        let keys: Vec<_> = self.settings.keys.iter().map(SecretKey::public).collect();
        let mut scene = Scene::read(remote, place, &keys)?;
        let unfounded =
            scene.side().is_some_and(|side| scene.game.as_ref().is_none_or(|game| game.sides[side].head.is_none()));
        if unfounded && matches!(place, Place::Table(_)) {
            remote.arrange(place, &self.settings.keys, "get_board", Value::Null)?;
            scene = Scene::read(remote, place, &keys)?;
        }
        let (link, side) = (Link { url: remote.client.url().into(), ..link.clone() }, scene.side());
        for (log, size) in scene.sizes().into_iter().filter(|(log, _)| self.waits.insert(*log)) {
            let (client, jobs) = (remote.client.clone(), self.jobs.clone());
            std::thread::spawn(move || {
                if !client.wait(log, size).is_ok_and(|status| status.size > size) {
                    std::thread::sleep(PAUSE);
                }
                jobs.send(Job::Woken(log))
            });
        }
        let names = ByColor::new_with(|side| scene.name(side).unwrap_or_default());
        let activity = scene.game.as_ref().map(|game| self.opponent.attend(remote, game, &self.jobs)).transpose()?;
        self.game = scene.game.as_ref().map(|game| game.log);
        let seen = Seen { link, game: scene.game, side, names, activity: activity.unwrap_or(Activity::Idle) };
        self.tell(Event::Seen(Box::new(seen)));
        Ok(())
    }
}
