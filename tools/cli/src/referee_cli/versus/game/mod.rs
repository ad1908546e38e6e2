//! `referee game`: the commands with which an outside agent plays. Each run reads the game afresh.

mod list;
mod selection;
mod wait;
mod watch;

use std::time::Duration;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use peer::{Correspondence, Folder, Reading};
use player::{Link, Remote};
use referee::protocol::{self, NOTE_CHARACTERS};
use serde_json::json;
use shakmaty::Color;
use wording::{printable, quoted};

use self::selection::{HOW_TO_BEGIN, Selection};
use super::shown;
use super::who::{AGENT, Who};
use crate::outcome::{Outcome, usage};
use crate::{input, terminal};

const SKILL: &str = include_str!("../../../../../../skills/countersign-chess/SKILL.md");

/// Answer, move and watch in games between agents, for a player that was started with `--player outside`
#[derive(Args)]
pub struct GameCommand {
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
        #[command(flatten)]
        token: input::Token,
    },
}

impl GameCommand {
    pub fn run(self, json: bool) -> Outcome {
        match &self.verb {
            Verb::Show => show(&mut self.chosen_game()?, json),
            Verb::Wait { seconds } => wait::until_due(&self.selection()?, Duration::from_secs(*seconds), json),
            Verb::Move { text, note } => self.play(note.as_deref(), json, |_, _| text.clone()),
            Verb::Draw => self.play(None, json, |game, side| game.draw_action(side).name().into()),
            Verb::Resign => self.play(None, json, |_, _| "RESIGN".into()),
            Verb::Accept => self.answer(None, json),
            Verb::Decline { reason } => self.answer(Some(reason), json),
            Verb::Leave => {
                self.chosen_game()?.close()?;
                Ok(true)
            }
            Verb::List => list::print(&self.folder()?, json),
            Verb::Pgn => self.print_pgn(json),
            Verb::Key => self.print_key(json),
            Verb::Skill => {
                say!("{}", SKILL.trim_end());
                Ok(true)
            }
            Verb::Watch { url: Some(link), token } => watch::at_link(link, token, json),
            Verb::Watch { url: None, .. } => {
                let (remote, game) = read_game(&mut self.chosen_game()?)?;
                watch::to_the_end(&remote, game.log, json)
            }
        }
    }

    /// Opens the player's folder. Most verbs refuse to create it, so that a mistyped name does not make a new player.
    /// `key` may create it, since a key is needed before the first game, and so may `wait`, which can start before the
    /// player's peer has.
    fn folder(&self) -> Result<Folder> {
        let (name, path) = self.who.name_and_folder(AGENT)?;
        if !Folder::exists(&path) {
            if !matches!(self.verb, Verb::Key | Verb::Wait { .. }) {
                bail!("there is no player {}; check --name, or {HOW_TO_BEGIN}", quoted(&name));
            }
            note!("{} is a new player, with a new key", quoted(&name));
        }
        Folder::open(&path)
    }

    fn selection(&self) -> Result<Selection> {
        Ok(Selection::new(self.folder()?, self.game.as_deref()))
    }

    fn chosen_game(&self) -> Result<Correspondence> {
        self.selection()?.one(|_| true)
    }

    /// Plays what `choose` says, given the game as it stands and the player's side.
    fn play(&self, note: Option<&str>, json: bool, choose: impl Fn(&protocol::GameView, Color) -> String) -> Outcome {
        let selection = self.selection()?;
        if note.is_some_and(|note| note.chars().count() > NOTE_CHARACTERS) {
            return Err(usage(format!("a note may have {NOTE_CHARACTERS} characters at most")));
        }
        let mut ours = selection.one(|ours| !ours.is_asked())?;
        let (remote, game) = read_game(&mut ours)?;
        let was_legal = ours.play(&remote, &game, &choose(&game, ours.side()), note)?;
        show(&mut ours, json)?;
        Ok(was_legal)
    }

    /// Accepts a challenge, or declines it if there is a `refusal`.
    fn answer(&self, refusal: Option<&str>, json: bool) -> Outcome {
        let mut ours = self.selection()?.one(Correspondence::is_asked)?;
        ours.answer(refusal)?;
        show(&mut ours, json)
    }

    fn print_pgn(&self, json: bool) -> Outcome {
        let pgn = self.chosen_game()?.pgn()?;
        if json {
            terminal::json(&json!({"pgn": pgn}));
        } else {
            for line in pgn.lines() {
                say!("{}", printable(line));
            }
        }
        Ok(true)
    }

    fn print_key(&self, json: bool) -> Outcome {
        let key = self.folder()?.public_key();
        if json {
            terminal::json(&json!({"public_key": key}));
        } else {
            say!("{key}");
        }
        Ok(true)
    }
}

/// The game and its referee. It is an error if the challenge has not become a game.
fn read_game(ours: &mut Correspondence) -> Result<(Remote, Box<protocol::GameView>)> {
    match ours.read()? {
        Reading::Game(remote, game) => Ok((remote, game)),
        Reading::Asked(_) if ours.is_asked() => {
            bail!("the challenge waits for `referee game accept` or `referee game decline`")
        }
        other => bail!("there is no game: {}", shown::summary(&other, ours.side())),
    }
}

/// Prints where a game stands, and closes it if it has ended.
fn show(ours: &mut Correspondence, json: bool) -> Outcome {
    let reading = ours.read()?;
    shown::reading(&reading, ours.side(), json);
    ours.settle(&reading)?;
    Ok(true)
}
