//! One player's hold on one task. Each step starts from one read of that task, and trusts the peer for nothing else.

use std::io::{Cursor, Read};
use std::path::PathBuf;

use a2a::{Part, PartContent, Task, TaskState};
use anyhow::{Context, Result, anyhow, bail, ensure};
use chess::{Declaration, numbered, side_name};
use client::Client;
use ledger::LogId;
use player::{Machine, Remote, Spec};
use protocol::Game;
use referee::audit::{Expectations, audit_export};
use serde_json::json;
use shakmaty::Color;

use crate::Folder;
use crate::caller::Caller;
use crate::folder::{Address, Phase, Record, Role};

/// The largest log that a challenger downloads.
const EXPORT_BYTES: u64 = 64 << 20;
const OWN_PEER_IS_DOWN: &str =
    "your own peer is not running; start `referee peer --player outside` again, with the flags of before";

/// Where a challenge stands.
pub enum Reading {
    /// It has no answer yet. The text says whose it is.
    Asked(String),
    /// It came to no game, for this reason.
    Declined(String),
    /// It is this game, at this referee.
    Game(Remote, Box<Game>),
}

/// A challenge that a player made or got.
pub struct Correspondence {
    folder: Folder,
    record: Record,
    /// Found when it is first needed.
    caller: Option<Caller>,
}

impl Correspondence {
    /// Challenges the peer at `url`. If the two have a game running, it is that one.
    pub fn challenge(folder: &Folder, url: &str, token: Option<String>, name: &str) -> Result<Self> {
        let caller = Caller::await_start(&Address { url: url.into(), token })?;
        // A game that ended while this player was away still wants its approval, if the peer remembers it.
        for mut earlier in Self::all(folder)?
            .into_iter()
            .filter(|earlier| earlier.is_open() && earlier.peer() == Some(&caller.address.url))
        {
            earlier.caller = Some(caller.clone());
            let _ = earlier.read().and_then(|reading| earlier.settle(&reading));
        }
        let task = caller.send(
            None,
            vec![Part::text("Shall we play chess?"), Part::data(json!({"key": folder.public_key(), "name": name}))],
        )?;
        let id =
            task.id.parse().ok().with_context(|| {
                format!("the agent at {url} does not play chess this way; it says: {}", said(&task))
            })?;
        let record = Record::new(id, false, Role::Made { peer: caller.address.clone(), opponent: None });
        let _lock = folder.lock()?;
        // A peer that shares this folder has declined itself.
        ensure!(folder.record(id)?.is_none_or(|known| known.hosted().is_none()), "{}", said(&task));
        folder.keep(&record)?;
        Ok(Self { folder: folder.clone(), record, caller: Some(caller) })
    }

    /// All that the player has, the latest first.
    pub fn all(folder: &Folder) -> Result<Vec<Self>> {
        Ok(folder.records()?.into_iter().map(|record| Self { folder: folder.clone(), record, caller: None }).collect())
    }

    /// The id of the task, and of its game.
    pub fn id(&self) -> LogId {
        self.record.id
    }

    /// The player's side.
    pub fn side(&self) -> Color {
        Color::from_white(self.record.hosted().is_none())
    }

    /// The URL that the player challenged; `None` if it was challenged.
    pub fn peer(&self) -> Option<&str> {
        if let Role::Made { peer, .. } = &self.record.role { Some(&peer.url) } else { None }
    }

    /// Whether the player has yet to play it out, or to hear how it ended.
    pub fn is_open(&self) -> bool {
        !self.record.settled
    }

    /// Whether it was waiting for this player's answer when the folder was read.
    pub fn is_asked(&self) -> bool {
        self.record.phase() == Some(&Phase::Asked)
    }

    fn caller(&mut self) -> Result<&Caller> {
        let caller = match (self.caller.take(), &self.record.role) {
            (Some(caller), _) => caller,
            (None, Role::Made { peer, .. }) => Caller::find(peer.clone())?,
            (None, Role::Hosted(_)) => Caller::find(self.folder.own_peer()?).map_err(|_| anyhow!(OWN_PEER_IS_DOWN))?,
        };
        Ok(self.caller.insert(caller))
    }

    fn task(&mut self) -> Result<Task> {
        let id = self.id();
        self.caller()?.task(id)
    }

    /// Reads the task, and its game at the referee that it names. A game on other terms than the usual is an error.
    pub fn read(&mut self) -> Result<Reading> {
        let task = self.task()?;
        let data = task.status.message.iter().flat_map(|message| &message.parts).find_map(|part| match &part.content {
            PartContent::Data(data) => data["referee"].as_str(),
            _ => None,
        });
        let Some(referee) = data else {
            return Ok(if task.status.state.is_terminal() {
                Reading::Declined(said(&task))
            } else {
                Reading::Asked(said(&task))
            });
        };
        let remote = Remote::new(Client::new(referee)?)?;
        let game = remote.game(self.id())?;
        let usual = game.options == crate::options() && game.sides[self.side()].founder == self.folder.public_key();
        ensure!(usual, "the peer has set up a game on other terms than were asked for, so it is not played");
        if let Role::Made { opponent: opponent @ None, .. } = &mut self.record.role {
            *opponent = Some(game.sides.black.founder);
            self.folder.keep(&self.record)?;
        }
        Ok(Reading::Game(remote, Box::new(game)))
    }

    /// The game as PGN: the copy that was kept at its end, and else the referee's.
    pub fn pgn(&mut self) -> Result<String> {
        std::fs::read_to_string(self.folder.file(self.id(), "pgn")).or_else(|_| match self.read()? {
            Reading::Game(remote, game) => Ok(remote.client.pgn(game.log)?),
            _ => bail!("that challenge has no game"),
        })
    }

    /// Accepts a challenge to this player, or declines it for a reason.
    pub fn answer(&self, refusal: Option<&str>) -> Result<()> {
        self.folder.update(self.id(), |record| {
            ensure!(record.phase() == Some(&Phase::Asked), "that challenge is not waiting for your answer");
            record.set_phase(refusal.map_or(Phase::Accepted, |why| Phase::Declined(format!("{why:.500}"))));
            record.settled = refusal.is_some();
            Ok(())
        })
    }

    /// Wakes the other side after a commit. A host's own task follows the log, so only a challenger has to.
    fn wake(&mut self, news: &str) -> Result<()> {
        let id = self.id();
        if self.side() == Color::White {
            self.caller()?.send(Some(id), vec![Part::text(news)]).map(drop)
        } else {
            Ok(())
        }
    }

    /// Has a machine do what is due, and says whether anything was.
    pub fn play_for(&mut self, (spec, machine): (&Spec, &Machine), remote: &Remote, game: &Game) -> Result<bool> {
        let (side, key) = (self.side(), &self.folder.key);
        if !spec.answer_offers(remote, game, side, key)? {
            if !game.is_turn_of(side) {
                return Ok(false);
            }
            machine.take_turn(remote, game, key, false)?;
        }
        self.wake("Your turn.").map(|()| true)
    }

    /// Plays a move or a named action, and says whether it was legal. A move that is not goes to the referee all the same,
    /// which counts it.
    pub fn play(&mut self, remote: &Remote, game: &Game, text: &str, note: Option<&str>) -> Result<bool> {
        let (side, declaration, m) = (self.side(), Declaration::find(text), game.board.find_listed(text));
        game.ending.map_or(Ok(()), |ending| Err(anyhow!("the game is over: {ending}")))?;
        let (commit, news) = match (declaration, m) {
            (Some(declaration), _) => (game.draft_declaration(side, declaration, note)?, declaration.name().into()),
            _ if !game.is_turn_of(side) => {
                bail!("it is {}'s turn; `referee game wait` returns when it is yours", side_name(!side))
            }
            (_, Some(m)) => (game.draft_move(m, note)?, numbered(game.board.ply(), &game.board.san(m).to_string())),
            (None, None) => (game.draft_try(text)?, "An illegal try.".into()),
        };
        let legal = declaration.is_some() || m.is_some();
        match remote.client.submit(&commit.signed_by([&self.folder.key])) {
            Err(client::Error::Refused(problem)) if !legal && problem.code == "illegal_move" => {}
            verdict => drop(verdict?),
        }
        self.wake(&news)
            .context("the referee has your commit, but the peer was not told; `referee game wait` tells it")?;
        Ok(legal)
    }

    /// If the challenge has come to its end, closes it, and says so. A challenger first approves the PGN.
    pub fn settle(&mut self, reading: &Reading) -> Result<bool> {
        match reading {
            Reading::Asked(_) => return Ok(false),
            Reading::Game(_, game) if game.ending.is_none() => return Ok(false),
            _ if !self.is_open() => return Ok(true),
            Reading::Game(remote, _) if self.side() == Color::White => self.approve(remote)?,
            Reading::Game(remote, game) => drop(self.keep("pgn", remote.client.pgn(game.log)?.as_bytes())?),
            Reading::Declined(_) => {}
        }
        self.close().map(|()| true)
    }

    /// Has the player hear no more of it, whatever its state. It becomes the player's latest.
    pub fn close(&mut self) -> Result<()> {
        self.record.settled = true;
        self.folder.update(self.id(), |record| {
            (record.settled, record.updated) = (true, referee::system_time());
            Ok(())
        })
    }

    fn keep(&self, extension: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.folder.file(self.id(), extension);
        ledger::files::replace(&path, bytes).with_context(|| format!("cannot write {}", path.display())).map(|()| path)
    }

    /// Audits the log, keeps it, and approves the peer's PGN only if it has that log's moves and result.
    fn approve(&mut self, remote: &Remote) -> Result<()> {
        let (id, mut export, mut audited) = (self.id(), Vec::new(), None);
        remote
            .client
            .export(id)?
            .take(EXPORT_BYTES)
            .read_to_end(&mut export)
            .context("cannot download the game's log")?;
        self.keep("pub", format!("{}\n", remote.identity.public_key).as_bytes())?;
        let (path, expected) =
            (self.keep("jsonl", &export)?, Expectations { log: Some(id), ..Expectations::default() });
        let mut observe = |log: &referee::Log, _: &ledger::Entry, _| {
            audited = log.game().and_then(|game| game.ending()).and_then(|_| chess::pgn(log, &remote.identity.origin));
        };
        audit_export(Cursor::new(&export), &remote.identity.public_key, &expected, &mut observe).with_context(
            || format!("the game is not approved, because its log fails the audit; it is kept in {}", path.display()),
        )?;
        let audited = audited.context("the game is not approved, because its log has no result")?;
        self.keep("pgn", audited.as_bytes())?;

        let task = self.task()?;
        let offered = task.artifacts.iter().flatten().flat_map(|artifact| &artifact.parts).find_map(Part::as_text);
        ensure!(
            offered.is_some_and(|offered| movetext(offered).eq(movetext(&audited))),
            "the game is not approved, because the peer's PGN is not that of the log"
        );
        if task.status.state != TaskState::Completed {
            self.caller()?.send(Some(id), vec![Part::data(json!({"approve": true}))])?;
        }
        Ok(())
    }
}

fn movetext(pgn: &str) -> impl Iterator<Item = &str> {
    pgn.lines().filter(|line| !line.starts_with('[')).flat_map(str::split_whitespace)
}

fn said(task: &Task) -> String {
    format!("{:.500}", task.status.message.as_ref().and_then(|message| message.text()).unwrap_or("no reason was given"))
}
