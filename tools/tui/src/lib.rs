//! The terminal board.
//!
//! One thread reads keys and draws. Another talks to the referee, and a machine thinks on a third, so nothing that is
//! slow stops the screen. What is drawn is always one reading of the log: the board keeps no position of its own.

mod board;
mod folder;
mod games;
mod input;
mod opponent;
mod screen;
mod state;
mod view;
mod worker;

use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::Result;
pub use games::{Page, Row};
use ledger::SecretKey;
use player::{Link, Remote, Spec};
use ratatui::crossterm::event::Event as Input;
use screen::Screen;
use shakmaty::Color;
use state::{Seen, State};
use worker::{Job, Worker};

/// How often the screen is drawn while a machine thinks.
const FRAME: Duration = Duration::from_millis(100);
/// How long a move that is on its way may hold up the exit.
const FAREWELL: Duration = Duration::from_secs(3);

/// What the board shows first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// The game of the link, or else the last one. With neither, a new game as White at one's own referee, and the list
    /// at another.
    Resume,
    /// A new game, on this side.
    New(Color),
    /// The list of games.
    Browse,
}

/// Who the person plays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Against {
    /// In each game the machine that last played it, and in a new one the built-in engine.
    Usual,
    /// This machine.
    Machine(Spec),
    /// In a new game, whoever takes the invitation to a table.
    Guest,
}

/// Everything that the board needs.
pub struct Settings {
    /// Where the keys of the person and the machine are kept, and what was played last.
    pub folder: PathBuf,
    /// Reaches the referee. It is called again whenever that has stopped answering.
    pub connect: Box<dyn Fn() -> Result<Remote> + Send>,
    /// The link that the person gave, if the referee is not their own.
    pub link: Option<Link>,
    /// Keys to sign with instead of the folder's.
    pub keys: Vec<SecretKey>,
    /// What the person is called in new games.
    pub name: String,
    /// Their opponent.
    pub against: Against,
    /// What to show first.
    pub start: Start,
}

/// What the drawing thread hears of.
enum Event {
    Input(Input),
    Seen(Box<Seen>),
    /// A page of games, and whether it is the first.
    Games(Page, bool),
    /// Why something that the person asked for was not done.
    Message(String),
    /// Why the referee cannot be read. It stands until the next reading.
    Offline(String),
    Suspend,
    Quit,
}

/// Runs the board until the person quits or a signal comes. Whatever goes wrong at the start is returned before the
/// screen is touched.
pub fn run(settings: Settings) -> Result<()> {
    let (events, heard) = channel();
    let jobs = Worker::start(settings, events.clone())?;
    let (mut screen, mut state) = (Screen::open(events)?, State::default());
    'frames: loop {
        screen.capture_mouse(!state.shows_invitation())?;
        screen.draw(|frame| view::draw(frame, &mut state))?;
        let first = match heard.recv_timeout(if state.thinking_since.is_some() { FRAME } else { Duration::MAX }) {
            Err(RecvTimeoutError::Disconnected) => break,
            first => first.ok(),
        };
        for event in first.into_iter().chain(heard.try_iter()) {
            match event {
                Event::Input(input) => match state.input(&input) {
                    Some(input::Wish::Job(job)) => drop(jobs.send(job)),
                    Some(input::Wish::Suspend) => screen.suspend()?,
                    Some(input::Wish::Quit) => break 'frames,
                    None => {}
                },
                Event::Seen(seen) => state.see(*seen),
                Event::Games(page, first) => state.list(page, first),
                Event::Message(message) => state.message = Some(message),
                Event::Offline(why) => state.offline = Some(why),
                Event::Suspend => screen.suspend()?,
                Event::Quit => break 'frames,
            }
        }
    }
    drop(screen);
    let (done, finished) = channel();
    let _ = jobs.send(Job::Finish(done)).map(|()| finished.recv_timeout(FAREWELL));
    Ok(())
}
