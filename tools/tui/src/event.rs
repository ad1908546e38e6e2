//! What the drawing thread hears from the terminal and from the worker.

use player::Link;
use protocol::GameView;
use ratatui::crossterm;
use shakmaty::{ByColor, Color};

use crate::games::Page;

pub enum Event {
    /// A key, the mouse, or a change of the window's size.
    Input(crossterm::event::Event),
    Reading(Box<Reading>),
    /// The first page of the list of games.
    LatestGames(Page),
    /// A further page of that list.
    OlderGames(Page),
    /// Why something that the person asked for was not done.
    Message(String),
    /// Why the referee cannot be read. It is shown until the next reading.
    Offline(String),
    Suspend,
    Quit,
}

/// What the worker found when it read the open game or table.
///
/// A table is a log in which players take seats and choose sides, for one game after another.
pub struct Reading {
    pub link: Link,
    /// This is `None` at a table where the game has not begun.
    pub game: Option<GameView>,
    /// The person's side, or `None` if they are watching.
    pub side: Option<Color>,
    pub names: ByColor<String>,
    pub activity: Activity,
}

/// What the machine opponent is doing.
#[derive(Clone, PartialEq, Eq)]
pub enum Activity {
    Idle,
    Thinking,
    /// It could not move, for this reason.
    Stuck(String),
}
