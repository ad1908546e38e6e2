//! What the person has open at the referee, and how their requests are carried out there.

use std::sync::mpsc::Sender;

use anyhow::{Context, Result, ensure};
use chess::{Declaration, Options, side_name};
use ledger::{Charter, Commit, LogId, PublicKey, SecretKey};
use player::{Link, Remote, Spec};
use protocol::{GameView, Kind, Place, Scene};
use serde_json::{Value, json};
use shakmaty::{ByColor, Color};

use super::folder::Folder;
use super::opponent::Opponent;
use super::waits::Waits;
use crate::event::{Activity, Event, Reading};
use crate::games::Page;
use crate::job::{Job, Request};
use crate::settings::{Against, Settings, Start};

/// How often a takeback is offered, if the other side's move gets in before it is granted.
const TAKEBACK_OFFERS: usize = 2;

pub struct Session {
    /// What the person is called in new games.
    name: String,
    /// The keys that the person signs with. There is at least one, and the first is their own.
    keys: Vec<SecretKey>,
    /// Whether a new game is against whoever takes an invitation, and not against a machine.
    invites_guest: bool,
    folder: Folder,
    /// The game or table that is open.
    link: Option<Link>,
    /// The game that was found there at the last reading.
    game: Option<LogId>,
    pub opponent: Opponent,
    pub waits: Waits,
    events: Sender<Event>,
}

fn is_to_table(link: &Link) -> bool {
    matches!(link.place, Some(Place::Table(_)))
}

/// Whether the person has a side, and either the game's log or their side's first commit has yet to be made.
fn needs_founding(scene: &Scene<'_>) -> bool {
    let Some(side) = scene.side() else { return false };
    scene.game.as_ref().is_none_or(|game| game.sides[side].head.is_none())
}

impl Session {
    pub fn new(settings: &Settings, jobs: Sender<Job>, events: Sender<Event>) -> Result<Self> {
        let folder = Folder::new(settings.folder.clone());
        let keys = if settings.keys.is_empty() { vec![folder.key("person")?] } else { settings.keys.clone() };
        let chosen_machine = match &settings.against {
            Against::Machine(spec) => Some(spec.clone()),
            Against::Usual | Against::Guest => None,
        };
        let opponent = Opponent::new(folder.clone(), chosen_machine, jobs.clone())?;
        Ok(Self {
            name: settings.name.clone(),
            keys,
            invites_guest: settings.against == Against::Guest,
            folder,
            link: None,
            game: None,
            opponent,
            waits: Waits::new(jobs),
            events,
        })
    }

    /// Sends `event` to the drawing thread, unless that has quit.
    pub fn tell(&self, event: Event) {
        let _ = self.events.send(event);
    }

    /// Opens what the board starts with. `given` is the person's link, which may name a referee alone.
    pub fn open_first(&mut self, remote: &Remote, start: Start, given: Option<&Link>) -> Result<()> {
        let named = given.filter(|link| link.place.is_some()).cloned();
        match (start, named) {
            (Start::Browse, _) => self.list_games(remote, None)?,
            (Start::New(side), Some(link)) => self.open(remote, link, Some(side))?,
            (Start::New(side), None) => self.begin_game(remote, side)?,
            (Start::Resume, Some(link)) => self.open(remote, link, None)?,
            (Start::Resume, None) => self.resume(remote, given.is_none())?,
        }
        self.refresh(remote)
    }

    fn resume(&mut self, remote: &Remote, is_own_referee: bool) -> Result<()> {
        // A guest can join only at a table.
        let last = self.folder.last(remote).filter(|last| !self.invites_guest || is_to_table(last));
        if let Some(link) = last {
            self.open(remote, link, None)
        } else if is_own_referee || self.invites_guest {
            self.begin_game(remote, Color::White)
        } else {
            self.list_games(remote, None)
        }
    }

    pub fn perform(&mut self, remote: &Remote, request: &Request) -> Result<()> {
        match request {
            Request::Open(log) => self.open(remote, Link::to_game(remote, *log), None),
            Request::NewGame(side) => match self.link.clone().filter(is_to_table) {
                Some(table) => self.open(remote, table, Some(*side)),
                None => self.begin_game(remote, *side),
            },
            Request::Submit(commit) => self.submit(remote, commit),
            Request::TakeBack => self.take_back(remote),
            Request::ListGames { older } => self.list_games(remote, *older),
            Request::RetryTurn { by_engine } => self.retry_turn(remote, *by_engine),
        }
    }

    /// Reads what is open and sends it to the screen. It also has the machine do its part, and waits for the next
    /// entry.
    pub fn refresh(&mut self, remote: &Remote) -> Result<()> {
        let Some(link) = &self.link else { return Ok(()) };
        let Some(place) = link.place else { return Ok(()) };
        let keys = self.public_keys();
        let mut scene = Scene::read(remote, place, &keys)?;
        if is_to_table(link) && needs_founding(&scene) {
            // Any call of the board protocol first makes whatever the game lacks.
            remote.arrange(place, &self.keys, "get_board", Value::Null)?;
            scene = Scene::read(remote, place, &keys)?;
        }
        // The referee may have moved to another port since the link was made.
        let link = Link { url: remote.client.url().into(), ..link.clone() };

        for (log, size) in scene.sizes() {
            self.waits.begin(&remote.client, log, size);
        }
        let activity = match &scene.game {
            Some(game) => self.opponent.act(remote, game)?,
            None => Activity::Idle,
        };
        self.game = scene.game.as_ref().map(|game| game.log);
        let side = scene.side();
        let names = ByColor::new_with(|side| scene.name(side).unwrap_or_default());
        self.tell(Event::Reading(Box::new(Reading { link, game: scene.game, side, names, activity })));
        Ok(())
    }

    fn public_keys(&self) -> Vec<PublicKey> {
        self.keys.iter().map(SecretKey::public).collect()
    }

    fn read_open_game(&self, remote: &Remote) -> Result<GameView> {
        let log = self.game.context("no game is open")?;
        Ok(remote.game(log)?)
    }

    fn submit(&self, remote: &Remote, commit: &Commit) -> Result<()> {
        remote.client.submit(&commit.try_signed_by(&self.keys)?)?;
        Ok(())
    }

    fn list_games(&self, remote: &Remote, older: Option<u64>) -> Result<()> {
        let page = Page::read(&remote.client, older)?;
        self.tell(if older.is_some() { Event::OlderGames(page) } else { Event::LatestGames(page) });
        Ok(())
    }

    /// Makes a new table for a guest, or else a new game against the machine, and opens it.
    fn begin_game(&mut self, remote: &Remote, side: Color) -> Result<()> {
        if self.invites_guest {
            let table = Link::to_new_table(remote, &self.keys[0])?;
            return self.open(remote, table, Some(side));
        }
        let spec = self.opponent.spec(self.game);
        let nonce = format!("{:032x}", fastrand::u128(..));
        let founders = [(side_name(side), self.keys[0].public()), (side_name(!side), self.opponent.key.public())];
        let charter = Charter::new(&nonce, founders, Some(Options::default().to_json()))?
            .with_name(side_name(side), &self.name)?
            .with_name(side_name(!side), &self.opponent.machine(spec.clone())?.name())?;
        let log = remote.client.create(&charter)?;
        self.folder.keep_opponent(log, &spec)?;
        self.open(remote, Link::to_game(remote, log), None)
    }

    /// Opens a game or a table.
    ///
    /// At a table the person sits down if they can, and begins a game as `new_side`. Without `new_side`, they begin one
    /// as White only if nobody has chosen a side yet.
    fn open(&mut self, remote: &Remote, link: Link, new_side: Option<Color>) -> Result<()> {
        let place = link.place.context("the link names no game")?;
        let seated = link.sit(remote, &self.keys[0], Kind::Person, Some(&self.name), false);
        let at_table = is_to_table(&link);
        ensure!(
            at_table || new_side.is_none(),
            "that link is to one game; for a new one, give the referee's URL alone"
        );

        let board = remote.arrange(place, &self.keys, "get_board", Value::Null)?;
        let awaits_choice = at_table && board["table"]["sideChosen"] != true;
        let new_side = if new_side.is_none() && awaits_choice { Some(Color::White) } else { new_side };
        match seated {
            Ok(()) => {
                if let Some(side) = new_side {
                    let choice = json!({"side": side_name(side), "engine": self.opponent.key.public()});
                    remote.arrange(place, &self.keys, "choose_side", choice)?;
                }
            }
            Err(error) if link.invitation.is_some() => self.tell(Event::Message(error.to_string())),
            // A person without an invitation expects only to watch.
            Err(_) => {}
        }
        self.folder.keep_last(remote, &link)?;
        self.link = Some(link);
        Ok(())
    }

    fn retry_turn(&mut self, remote: &Remote, by_engine: bool) -> Result<()> {
        let game = self.read_open_game(remote)?;
        let spec = if by_engine { Spec::Engine } else { self.opponent.spec(self.game) };
        if self.opponent.side(&game).is_some_and(|side| game.is_turn_of(side)) {
            self.opponent.begin_turn(spec, remote, &game);
        }
        Ok(())
    }

    /// Grants the other side's takeback, or else offers one. The machine grants it at once. If the other side's move
    /// gets in first, the offer lapses and is made again.
    fn take_back(&self, remote: &Remote) -> Result<()> {
        let mut game = self.read_open_game(remote)?;
        let side = game.side_of(&self.public_keys()).context("you are watching")?;
        if game.takeback_offers[!side] {
            return self.submit(remote, &game.draft_declaration(side, Declaration::AcceptTakeback, None)?);
        }
        let mut offered = Ok(());
        for _ in 0..TAKEBACK_OFFERS {
            let moves_before = game.moves.len();
            offered = self.submit(remote, &game.draft_declaration(side, Declaration::OfferTakeback, None)?);
            if offered.is_ok() && self.opponent.side(&game).is_some() {
                let grant = game.draft_declaration(!side, Declaration::AcceptTakeback, None)?;
                remote.submit(&grant, std::slice::from_ref(&self.opponent.key))?;
            }
            game = remote.game(game.log)?;
            let has_move_come = game.moves.len() > moves_before;
            if !has_move_come {
                break;
            }
        }
        offered
    }
}
