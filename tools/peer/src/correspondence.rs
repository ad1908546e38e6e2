//! One player's view of one task. Whatever the player does starts from a fresh reading of the task, and the peer is
//! trusted only to say which referee has the game.

use std::time::Duration;

use a2a::{Part, PartContent, Task, TaskState};
use anyhow::{Context, Result, anyhow, bail, ensure};
use chess::{Declaration, numbered, side_name};
use client::Client;
use ledger::{Commit, LogId};
use player::{Machine, Remote, Spec};
use protocol::GameView;
use serde_json::json;
use shakmaty::Color;

use crate::approval;
use crate::caller::Caller;
use crate::conventions::game_options;
use crate::folder::Folder;
use crate::record::{Address, Phase, Record, Role};

const OTHER_TERMS: &str = "the peer has set up a game on other terms than were asked for, so it is not played";
const OWN_PEER_IS_DOWN: &str =
    "your own peer is not running; start `referee peer --player outside` again, with the flags of before";

/// How long a peer or a referee that cannot be waited on is left alone.
const PAUSE: Duration = Duration::from_millis(400);

/// Where a challenge stands.
pub enum Reading {
    /// It has no answer yet. The text says who challenges.
    Asked(String),
    /// It came to no game, for this reason.
    Declined(String),
    /// It is this game, at this referee.
    Game(Remote, Box<GameView>),
}

/// A challenge that a player made or got.
pub struct Correspondence {
    folder: Folder,
    record: Record,
    /// The peer that has the task. Its card is read when it is first needed.
    caller: Option<Caller>,
}

impl Correspondence {
    /// Challenges the peer at `url`. If the two have a game running, it is that one.
    pub fn challenge(folder: &Folder, url: &str, token: Option<String>, name: &str) -> Result<Self> {
        let caller = Caller::await_start(&Address { url: url.into(), token })?;
        Self::settle_earlier(folder, &caller)?;

        let introduction = json!({"key": folder.public_key(), "name": name});
        let task = caller.send(None, vec![Part::text("Shall we play chess?"), Part::data(introduction)])?;
        let Ok(id) = task.id.parse() else {
            let is_declined = matches!(task.status.state, TaskState::Rejected | TaskState::Failed);
            ensure!(!is_declined, "the agent at {url} has declined: {}", status_text(&task));
            bail!("the agent at {url} does not play chess this way; it says: {}", status_text(&task))
        };
        let record = Record::of_made(id, caller.address.clone());
        let _lock = folder.lock()?;
        // If this folder hosts the task, the player has challenged its own peer, whose answer says so.
        let is_own_peer = folder.record(id)?.is_some_and(|known| known.hosted().is_some());
        ensure!(!is_own_peer, "{}", status_text(&task));
        folder.keep(&record)?;
        Ok(Self { folder: folder.clone(), record, caller: Some(caller) })
    }

    /// Approves any game with this peer that ended while the player was away.
    fn settle_earlier(folder: &Folder, caller: &Caller) -> Result<()> {
        for mut earlier in Self::all(folder)? {
            if earlier.is_open() && earlier.peer() == Some(&caller.address.url) {
                earlier.caller = Some(caller.clone());
                // The peer may have forgotten that game, and this must not stand in the way of a new one.
                if let Ok(reading) = earlier.read() {
                    let _ = earlier.settle(&reading);
                }
            }
        }
        Ok(())
    }

    /// All the challenges that the player has made or got, the latest first.
    pub fn all(folder: &Folder) -> Result<Vec<Self>> {
        Ok(folder.records()?.into_iter().map(|record| Self { folder: folder.clone(), record, caller: None }).collect())
    }

    /// The id of the task, and of its game.
    pub fn id(&self) -> LogId {
        self.record.id
    }

    /// The player's side. A challenger is White.
    pub fn side(&self) -> Color {
        match self.record.role {
            Role::Made { .. } => Color::White,
            Role::Hosted(_) => Color::Black,
        }
    }

    /// The URL that the player challenged; `None` if it was challenged.
    pub fn peer(&self) -> Option<&str> {
        match &self.record.role {
            Role::Made { peer, .. } => Some(&peer.url),
            Role::Hosted(_) => None,
        }
    }

    /// Whether the player has yet to play it out, or to hear how it ended.
    pub fn is_open(&self) -> bool {
        !self.record.settled
    }

    /// Whether it was waiting for this player's answer when the folder was read.
    pub fn is_asked(&self) -> bool {
        self.record.is_asked()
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
        let Some(referee_url) = referee_url(&task) else {
            let text = status_text(&task);
            return Ok(if task.status.state.is_terminal() { Reading::Declined(text) } else { Reading::Asked(text) });
        };
        let remote = Remote::new(Client::new(referee_url)?)?;
        let game = remote.game(self.id())?;
        let is_as_asked = game.options == game_options() && game.sides[self.side()].founder == self.folder.public_key();
        ensure!(is_as_asked, OTHER_TERMS);
        if let Role::Made { opponent, .. } = &mut self.record.role
            && opponent.is_none()
        {
            // A view leaves out the options of version 2, which would change who wins.
            let options = remote.client.status(game.log)?.game.map(|status| status.options);
            ensure!(options == Some(game_options().to_json()), OTHER_TERMS);
            *opponent = Some(game.sides.black.founder);
            self.folder.keep(&self.record)?;
        }
        Ok(Reading::Game(remote, Box::new(game)))
    }

    /// A function that returns once there may be news since `reading`, which is `None` if the last one failed.
    pub fn waiter(&self, reading: Option<&Reading>) -> impl FnOnce() + Send + use<> {
        let id = self.id();
        let caller = self.caller.clone().filter(|_| matches!(reading, Some(Reading::Asked(_))));
        let game = match reading {
            Some(Reading::Game(remote, game)) => Some((remote.client.clone(), game.size)),
            _ => None,
        };
        move || {
            let has_waited = match game {
                Some((client, size)) => client.wait(id, size).is_ok(),
                None => caller.is_some_and(|caller| caller.await_answer(id)),
            };
            if !has_waited {
                std::thread::sleep(PAUSE);
            }
        }
    }

    /// The game as PGN. This is the copy that was kept at its end if there is one, and otherwise the referee's.
    pub fn pgn(&mut self) -> Result<String> {
        if let Ok(kept) = std::fs::read_to_string(self.folder.file(self.id(), "pgn")) {
            return Ok(kept);
        }
        let Reading::Game(remote, game) = self.read()? else { bail!("that challenge has no game") };
        Ok(remote.client.pgn(game.log)?)
    }

    /// Accepts a challenge to this player, or declines it for the reason in `refusal`.
    pub fn answer(&self, refusal: Option<&str>) -> Result<()> {
        self.folder.update(self.id(), |record| {
            ensure!(record.is_asked(), "that challenge is not waiting for your answer");
            match refusal {
                Some(why) => record.set_phase(Phase::Declined(format!("{why:.500}"))),
                None => record.set_phase(Phase::Accepted),
            }
            record.settled = refusal.is_some();
            Ok(())
        })
    }

    /// Tells the other side of a commit. Only a challenger has to, since a host's own task follows the log.
    fn tell_peer(&mut self, news: &str) -> Result<()> {
        if self.side() == Color::White {
            let id = self.id();
            self.caller()?.send(Some(id), vec![Part::text(news)])?;
        }
        Ok(())
    }

    /// Has a machine answer an offer or take its turn, and says whether there was either to do.
    pub fn play_for(&mut self, (spec, machine): (&Spec, &Machine), remote: &Remote, game: &GameView) -> Result<bool> {
        let side = self.side();
        let key = &self.folder.key;
        let has_answered = spec.answer_offers(remote, game, side, key)?;
        if !has_answered {
            if !game.is_turn_of(side) {
                return Ok(false);
            }
            machine.take_turn(remote, game, key, false)?;
        }
        self.tell_peer("Your turn.")?;
        Ok(true)
    }

    /// Plays a move or a named action, and says whether it was legal. An illegal move goes to the referee all the same,
    /// which counts it.
    pub fn play(&mut self, remote: &Remote, game: &GameView, text: &str, note: Option<&str>) -> Result<bool> {
        let draft = Draft::new(game, self.side(), text, note)?;
        match remote.client.submit(&draft.commit.signed_by([&self.folder.key])) {
            Ok(_) => {}
            Err(client::Error::Refused(problem)) if !draft.is_legal && problem.code == "illegal_move" => {}
            Err(error) => return Err(error.into()),
        }
        self.tell_peer(&draft.news)
            .context("the referee has your commit, but the peer was not told; `referee game wait` tells it")?;
        Ok(draft.is_legal)
    }

    /// Says whether the challenge has come to its end, and closes it if so. A challenger first approves the PGN.
    pub fn settle(&mut self, reading: &Reading) -> Result<bool> {
        let has_ended = match reading {
            Reading::Asked(_) => false,
            Reading::Declined(_) => true,
            Reading::Game(_, game) => game.ending.is_some(),
        };
        if !has_ended || !self.is_open() {
            return Ok(has_ended);
        }
        if let Reading::Game(remote, game) = reading {
            if self.side() == Color::White {
                self.approve(remote)?;
            } else {
                let pgn = remote.client.pgn(game.log)?;
                self.folder.keep_file(self.id(), "pgn", pgn.as_bytes())?;
            }
        }
        self.close()?;
        Ok(true)
    }

    /// Marks the challenge as settled, whatever its state, so that the player hears no more of it. It becomes the
    /// player's latest.
    pub fn close(&mut self) -> Result<()> {
        self.record.settled = true;
        self.folder.update(self.id(), |record| {
            record.settled = true;
            record.updated = referee::system_time();
            Ok(())
        })
    }

    /// Audits the log, keeps it, and approves the peer's PGN only if it has that log's moves and result.
    fn approve(&mut self, remote: &Remote) -> Result<()> {
        let id = self.id();
        let audited_pgn = approval::audit_and_keep(&self.folder, remote, id)?;
        let task = self.task()?;
        approval::check_offered_pgn(&task, &audited_pgn)?;
        if task.status.state != TaskState::Completed {
            self.caller()?.send(Some(id), vec![Part::data(json!({"approve": true}))])?;
        }
        Ok(())
    }
}

/// The commit for what a player typed.
struct Draft {
    commit: Commit,
    is_legal: bool,
    /// What the peer is told of it.
    news: String,
}

impl Draft {
    fn new(game: &GameView, side: Color, text: &str, note: Option<&str>) -> Result<Self> {
        if let Some(ending) = game.ending {
            bail!("the game is over: {ending}");
        }
        if let Some(declaration) = Declaration::find(text) {
            let commit = game.draft_declaration(side, declaration, note)?;
            return Ok(Self { commit, is_legal: true, news: declaration.name().into() });
        }
        ensure!(
            game.is_turn_of(side),
            "it is {}'s turn; `referee game wait` returns when it is yours",
            side_name(!side)
        );
        let Some(legal) = game.board.find_listed(text) else {
            return Ok(Self { commit: game.draft_try(text)?, is_legal: false, news: "An illegal try.".into() });
        };
        let news = numbered(game.board.ply(), &game.board.san(legal).to_string());
        Ok(Self { commit: game.draft_move(legal, note)?, is_legal: true, news })
    }
}

/// The referee that a task names. It names one once it has a game.
fn referee_url(task: &Task) -> Option<&str> {
    task.status.message.as_ref()?.parts.iter().find_map(|part| match &part.content {
        PartContent::Data(data) => data["referee"].as_str(),
        _ => None,
    })
}

/// What a task's status says in words, cut to a length that can be shown.
fn status_text(task: &Task) -> String {
    let text = task.status.message.as_ref().and_then(|message| message.text());
    format!("{:.500}", text.unwrap_or("no reason was given"))
}
