//! `referee game`: the commands with which an outside agent plays. None of them remembers anything but a key.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::{Args, Subcommand};
use client::Client;
use peer::{Correspondence, Folder, Reading};
use player::{Link, Remote};
use referee::chess::side_name;
use referee::protocol::{self, NOTE_CHARACTERS, Place};
use serde_json::json;
use wording::{list, printable, quoted};

use super::challenge::{PAUSE, persist};
use super::shown::{self, Broadcast};
use super::{AGENT, Who};
use crate::outcome::{Outcome, usage};
use crate::{input, terminal};

/// Answer, move and watch in games between agents, for a player that was started with `--player outside`
#[derive(Args)]
pub struct Game {
    /// The game, by the start of its id [default: the one that is open, else the latest]
    #[arg(long, global = true, value_name = "ID")]
    game: Option<String>,
    #[command(flatten)]
    who: Who,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Print the board, and your legal moves if it is your turn
    Show,
    /// The same, once it is your turn, a game has ended, or a challenge has come
    Wait {
        /// Give up after this long, and print things as they are
        #[arg(long, value_name = "SECONDS", default_value_t = 50, value_parser = clap::value_parser!(u64).range(..=86_400))]
        seconds: u64,
    },
    /// Play a move. One that is not legal is counted, and a second at one ply ends the game
    Move {
        /// In SAN or UCI, or its number in the list
        #[arg(value_name = "MOVE")]
        text: String,
        /// A remark for those who watch at a board. It is public for good
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
    },
    /// Accept the other side's offer of a draw, or claim one, or else offer one
    Draw,
    /// Give up the game
    Resign,
    /// Accept a challenge; you are Black
    Accept,
    /// Decline a challenge
    Decline {
        /// What the challenger is told
        #[arg(default_value = "not now")]
        reason: String,
    },
    /// Stop hearing of a game whose peer has gone for good. Its log stays as it is
    Leave,
    /// Print your open games and your latest others, one on each line
    List,
    /// Print the game as PGN
    Pgn,
    /// Print your public key, as a peer's --only takes it
    Key,
    /// Print the SKILL.md that teaches an agent these commands
    Skill,
    /// Print a board after every move, to the end. With --json, the document and then merge patches
    Watch {
        /// A peer, for its latest game, or a link to any game [default: your own]
        #[arg(value_parser = input::link)]
        url: Option<Link>,
    },
}

/// Closed games in a list.
const LISTED: usize = 20;
const BEGIN: &str = "begin with `referee challenge URL --player outside`";
const SKILL: &str = include_str!("../../../../../skills/countersign-chess/SKILL.md");

fn watch(remote: &Remote, log: ledger::LogId, json: bool) -> Outcome {
    let (mut broadcast, mut game) = (Broadcast::new(json), remote.game(log)?);
    broadcast.show(&game);
    persist(|| {
        if game.ending.is_none() {
            remote.client.wait(log, game.size)?;
            game = remote.game(log)?;
            broadcast.show(&game);
        }
        Ok(game.ending.map(|_| true))
    })
}

fn game_of(ours: &mut Correspondence) -> Result<(Remote, Box<protocol::Game>)> {
    match ours.read()? {
        Reading::Game(remote, game) => Ok((remote, game)),
        Reading::Asked(_) if ours.is_asked() => {
            bail!("the challenge waits for `referee game accept` or `referee game decline`")
        }
        other => bail!("there is no game: {}", shown::summary(&other, ours.side())),
    }
}

/// Prints where it stands, and closes it if it has ended.
fn show(ours: &mut Correspondence, json: bool) -> Outcome {
    let reading = ours.read()?;
    shown::reading(&reading, ours.side(), json);
    ours.settle(&reading).map(|_| true)
}

/// Whether the next step is the player's, if only to hear of the end.
fn is_due(ours: &Correspondence, reading: &Result<Reading>) -> bool {
    match reading {
        Ok(Reading::Asked(_)) => ours.is_asked(),
        Ok(Reading::Declined(_)) => true,
        Ok(Reading::Game(_, game)) => !game.is_turn_of(!ours.side()),
        // The other side's peer may come back; one's own has to be started.
        Err(_) => ours.peer().is_none(),
    }
}

fn is_offered(ours: &Correspondence, reading: &Result<Reading>) -> bool {
    matches!(reading, Ok(Reading::Game(_, game)) if game.draw_offers[!ours.side()])
}

impl Game {
    /// A mistyped name makes no player. Its key may be asked for first, though, and a wait may get ahead of its peer.
    fn folder(&self) -> Result<Folder> {
        let (name, path) = self.who.or(AGENT)?;
        match self.verb {
            _ if Folder::exists(&path) => {}
            Verb::Key | Verb::Wait { .. } => note!("{} is a new player, with a new key", quoted(&name)),
            _ => bail!("there is no player {}; check --name, or {BEGIN}", quoted(&name)),
        }
        Folder::open(&path)
    }

    /// Those that `--game` names, or else those that are open.
    fn candidates(&self, folder: &Folder) -> Result<Vec<Correspondence>> {
        let start = self.game.as_deref().map(|start| start.trim().to_lowercase());
        let wanted = |ours: &Correspondence| {
            start.as_ref().map_or(ours.is_open(), |start| ours.id().to_string().starts_with(start))
        };
        let found: Vec<_> = Correspondence::all(folder)?.into_iter().filter(wanted).collect();
        match start.filter(|_| found.is_empty()) {
            Some(start) => {
                Err(usage(format!("no game's id begins with {}; `referee game list` shows them", quoted(&start))))
            }
            None => Ok(found),
        }
    }

    /// The one candidate that `fits`; failing any, the latest of all.
    fn one(&self, folder: &Folder, fits: impl Fn(&Correspondence) -> bool) -> Result<Correspondence> {
        let mut found: Vec<_> =
            self.candidates(folder)?.into_iter().filter(|ours| self.game.is_some() || fits(ours)).collect();
        if found.len() > 1 {
            let ids = list(found.iter().map(|ours| format!("{:.8}", ours.id())), "or");
            return Err(usage(format!("there are several games; say which with --game {ids}")));
        }
        let found = found
            .pop()
            .map_or_else(|| Correspondence::all(folder).map(|all| all.into_iter().next()), |ours| Ok(Some(ours)))?;
        found.with_context(|| format!("this player has no game; {BEGIN}"))
    }

    fn wait(&self, folder: &Folder, seconds: u64, json: bool) -> Outcome {
        let (deadline, mut first_offers) = (Instant::now() + Duration::from_secs(seconds), None);
        loop {
            let late = Instant::now() >= deadline;
            let mut games: Vec<_> = self.candidates(folder)?.into_iter().map(|mut ours| (ours.read(), ours)).collect();
            // An offer that stood from the start has been seen, and does not end every wait.
            let seen: &Vec<_> = first_offers.get_or_insert_with(|| {
                games.iter().filter(|(reading, ours)| is_offered(ours, reading)).map(|(_, ours)| ours.id()).collect()
            });
            let due = games.iter().position(|(reading, ours)| {
                is_due(ours, reading) || (is_offered(ours, reading) && !seen.contains(&ours.id()))
            });
            if due.is_none() && !late {
                std::thread::sleep(PAUSE);
                continue;
            }
            if games.is_empty() {
                break;
            }
            let (reading, mut ours) = games.swap_remove(due.unwrap_or(0));
            let reading = reading?;
            if !games.is_empty() && !json {
                say!("game {:.8}", ours.id());
            }
            shown::reading(&reading, ours.side(), json);
            return ours.settle(&reading).map(|_| true);
        }
        if json {
            terminal::json(&json!({}))
        } else {
            say!("no game and no challenge")
        }
        Ok(true)
    }

    fn list(folder: &Folder, json: bool) -> Outcome {
        let (open, closed): (Vec<_>, Vec<_>) =
            Correspondence::all(folder)?.into_iter().partition(Correspondence::is_open);
        let rows = open.into_iter().chain(closed.into_iter().take(LISTED)).map(|mut ours| {
            let summary = ours.read().map_or_else(
                |error| printable(&error.to_string()).into_owned(),
                |read| shown::summary(&read, ours.side()),
            );
            (ours, summary)
        });
        let row = |(ours, summary): (Correspondence, String)| json!({"game": ours.id(), "side": side_name(ours.side()), "peer": ours.peer(), "open": ours.is_open(), "summary": summary});
        match json {
            true => terminal::json(&json!({"games": rows.map(row).collect::<Vec<_>>()})),
            false => rows.for_each(|(ours, summary)| say!("{:.8}  {}  {summary}", ours.id(), side_name(ours.side()))),
        }
        Ok(true)
    }

    /// Plays what `choose` says in the game as it stands.
    fn play(
        &self,
        folder: &Folder,
        note: Option<&str>,
        json: bool,
        choose: impl Fn(&protocol::Game, shakmaty::Color) -> String,
    ) -> Outcome {
        if note.is_some_and(|note| note.chars().count() > NOTE_CHARACTERS) {
            return Err(usage(format!("a note may have {NOTE_CHARACTERS} characters at most")));
        }
        let mut ours = self.one(folder, |ours| !ours.is_asked())?;
        let (remote, game) = game_of(&mut ours)?;
        let legal = ours.play(&remote, &game, &choose(&game, ours.side()), note)?;
        show(&mut ours, json).map(|_| legal)
    }

    pub fn run(self, json: bool) -> Outcome {
        if let Verb::Watch { url: Some(link) } = &self.verb {
            let link = if link.place.is_some() { link.clone() } else { peer::latest_game(&link.url)? };
            let Some(Place::Log(log)) = link.place else {
                return Err(usage("that link is to a table; `referee chess --url` watches one"));
            };
            return watch(&Remote::new(Client::new(&link.url).map_err(usage)?)?, log, json);
        }
        let any = || self.one(&self.folder()?, |_| true);
        match &self.verb {
            Verb::Show => return show(&mut any()?, json),
            Verb::Wait { seconds } => return self.wait(&self.folder()?, *seconds, json),
            Verb::Move { text, note } => return self.play(&self.folder()?, note.as_deref(), json, |_, _| text.clone()),
            Verb::Draw => {
                return self.play(&self.folder()?, None, json, |game, side| game.draw_action(side).name().into());
            }
            Verb::Resign => return self.play(&self.folder()?, None, json, |_, _| "RESIGN".into()),
            Verb::Accept | Verb::Decline { .. } => {
                let mut ours = self.one(&self.folder()?, Correspondence::is_asked)?;
                ours.answer(if let Verb::Decline { reason } = &self.verb { Some(reason) } else { None })?;
                return show(&mut ours, json);
            }
            Verb::List => return Self::list(&self.folder()?, json),
            Verb::Watch { .. } => {
                return game_of(&mut any()?).and_then(|(remote, game)| watch(&remote, game.log, json));
            }
            Verb::Leave => any()?.close()?,
            Verb::Pgn if json => terminal::json(&json!({"pgn": any()?.pgn()?})),
            Verb::Pgn => any()?.pgn()?.lines().for_each(|line| say!("{}", printable(line))),
            Verb::Skill => say!("{}", SKILL.trim_end()),
            Verb::Key if json => terminal::json(&json!({"public_key": self.folder()?.public_key()})),
            Verb::Key => say!("{}", self.folder()?.public_key()),
        }
        Ok(true)
    }
}
