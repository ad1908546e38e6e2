//! `referee chess`: the board in the terminal.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::{Args, ValueEnum};
use client::Client;
use ledger::LogId;
use player::{Link, Remote};
use shakmaty::Color;
use tui::{Against, Page, Settings, Start};

use super::home::{self, Shared};
use super::player_flags::{self, PlayerFlags};
use crate::outcome::{Outcome, usage};
use crate::{input, terminal};

/// Play chess in the terminal. Every move is saved, and with no words it resumes the last game
#[derive(Args)]
pub struct Chess {
    /// What to begin with
    #[arg(value_name = "WORD", num_args = ..=2, ignore_case = true)]
    words: Vec<Word>,
    /// Play or watch at another referee: its URL, or a link to a game or a table there
    #[arg(long, value_name = "URL", value_parser = input::link)]
    url: Option<Link>,
    /// Open this game
    #[arg(long, value_name = "ID", value_parser = input::log_id, conflicts_with = "words")]
    log: Option<LogId>,
    /// Sign with these keys, such as some of a team's [default: your own, in the data folder]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    key: Vec<PathBuf>,
    /// The token for a referee that asks for one
    #[arg(long, env = "COUNTERSIGN_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// What you are called in new games. It is public for good
    #[arg(long, default_value = "Person", value_parser = player_flags::name)]
    name: String,
    /// Where keys and games are kept [default: countersign/chess in the user's data folder]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(flatten)]
    opponent: PlayerFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Word {
    /// A new game, as White unless `black` follows
    New,
    /// A new game as White
    White,
    /// A new game as Black
    Black,
    /// The saved games. They are printed if the output is not a terminal
    Games,
}

fn print_games(client: &Client, json: bool) -> Outcome {
    let mut page = Page::read(client, None)?;
    let mut rows = page.rows;
    while let Some(older) = page.older {
        page = Page::read(client, Some(older))?;
        rows.append(&mut page.rows);
    }
    if json {
        terminal::json(&serde_json::json!({"games": rows}));
    } else {
        for row in &rows {
            say!("{}  {row}", row.log);
        }
    }
    Ok(true)
}

impl Chess {
    fn start(&self) -> Result<Start> {
        match self.words[..] {
            [] => Ok(Start::Resume),
            [Word::Games] => Ok(Start::Browse),
            [Word::New] | [Word::White] | [Word::New, Word::White] => Ok(Start::New(Color::White)),
            [Word::Black] | [Word::New, Word::Black] => Ok(Start::New(Color::Black)),
            _ => Err(usage("those words do not go together; use `new`, `black`, `new black` or `games`")),
        }
    }

    fn against(&self) -> Result<Against> {
        match self.opponent.spec()? {
            Some(machine) => Ok(Against::Machine(machine)),
            None if self.opponent.is_outside() => Ok(Against::Guest),
            None => Ok(Against::Usual),
        }
    }

    pub fn run(self, json: bool) -> Outcome {
        let start = self.start()?;
        let folder = match &self.data {
            Some(folder) => folder.clone(),
            None => home::users_folder("chess")?,
        };
        let at_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal() && !json;
        if !at_terminal && start != Start::Browse {
            return Err(usage(
                "the board needs a terminal; a program can play through `referee mcp` or `referee game`",
            ));
        }
        home::make_folder(&folder)?;
        let own_referee = Shared::new(&folder);
        let connect: Box<dyn Fn() -> Result<Remote> + Send> = match &self.url {
            Some(link) => {
                let client = Client::new(&link.url).map_err(usage)?.with_token(self.token.clone());
                Box::new(move || Ok(Remote::new(client.clone())?))
            }
            None => {
                // The reference is weak so that the referee stops when this function ends, whatever threads remain.
                let own_referee = Arc::downgrade(&own_referee);
                Box::new(move || Shared::connect(&own_referee))
            }
        };
        if !at_terminal {
            return print_games(&connect()?.client, json);
        }
        let link = match self.log {
            Some(log) => Some(Link::to_game(&connect()?, log)),
            None => self.url.clone(),
        };
        let against = self.against()?;
        let keys = input::secret_keys(&self.key)?;
        tui::run(Settings { folder: folder.clone(), connect, link, keys, name: self.name, against, start })?;
        if self.url.is_none() {
            note!("The games are saved. `referee audit {}` checks them.", folder.join("referee").display());
        }
        Ok(true)
    }
}
