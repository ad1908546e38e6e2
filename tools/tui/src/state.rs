//! What the screen shows: the last reading of the log, and where the person is in making a move.

use std::time::Instant;

use player::Link;
use protocol::Game;
use ratatui::layout::Rect;
use shakmaty::uci::UciMove;
use shakmaty::{ByColor, Color, Move, Position, Role, Square};

use crate::Page;

/// What a pawn can become, in the order offered.
pub const PROMOTIONS: [Role; 4] = [Role::Queen, Role::Rook, Role::Bishop, Role::Knight];

/// What the machine is doing.
#[derive(Clone, PartialEq, Eq)]
pub enum Activity {
    Idle,
    Thinking,
    /// It could not move, for this reason.
    Stuck(String),
}

/// One reading of what is open.
pub struct Seen {
    pub link: Link,
    /// `None` at a table where the game has not begun.
    pub game: Option<Game>,
    /// The person's; `None` if they are watching.
    pub side: Option<Color>,
    pub names: ByColor<String>,
    pub activity: Activity,
}

/// The list of games, while it is open.
pub struct Browser {
    pub page: Page,
    pub chosen: usize,
    /// The first row on the screen.
    pub top: usize,
}

/// What a click lands on.
#[derive(Clone, Copy)]
pub enum Spot {
    Square(Square),
    Promotion(usize),
    Row(usize),
}

pub struct State {
    pub seen: Option<Seen>,
    pub browser: Option<Browser>,
    /// The side at the bottom.
    pub bottom: Color,
    pub cursor: Square,
    pub selected: Option<Square>,
    /// The one of [`PROMOTIONS`] that is marked, while the selected pawn waits to go to the cursor.
    pub promotion: Option<usize>,
    /// Whether the last key asked to resign, so that the same key again does.
    pub resigning: bool,
    pub message: Option<String>,
    pub offline: Option<String>,
    pub thinking_since: Option<Instant>,
    /// What was last drawn where. Later ones lie on top. There are none if the window is too small.
    pub spots: Vec<(Rect, Spot)>,
    pub too_small: bool,
}

impl Default for State {
    fn default() -> Self {
        Self {
            seen: None,
            browser: None,
            bottom: Color::White,
            cursor: Square::E2,
            selected: None,
            promotion: None,
            resigning: false,
            message: None,
            offline: None,
            thinking_since: None,
            spots: Vec::new(),
            too_small: false,
        }
    }
}

/// The square that a move's piece lands on: in castling, the king's.
pub fn landing(m: Move) -> Square {
    if let UciMove::Normal { to, .. } = UciMove::from_standard(m) { to } else { m.to() }
}

impl State {
    pub fn game(&self) -> Option<&Game> {
        self.seen.as_ref()?.game.as_ref()
    }

    pub fn side(&self) -> Option<Color> {
        self.seen.as_ref()?.side
    }

    pub fn is_stuck(&self) -> bool {
        self.seen.as_ref().is_some_and(|seen| matches!(seen.activity, Activity::Stuck(_)))
    }

    pub fn shows_invitation(&self) -> bool {
        self.browser.is_none() && self.seen.as_ref().is_some_and(|seen| seen.game.is_none())
    }

    /// The legal moves of the selected piece.
    pub fn choices(&self) -> impl Iterator<Item = Move> {
        self.game()
            .into_iter()
            .flat_map(|game| game.board.position().legal_moves())
            .filter(|m| m.from() == self.selected)
    }

    pub fn let_go(&mut self) {
        (self.selected, self.promotion) = (None, None);
    }

    pub fn see(&mut self, seen: Seen) {
        let (old, new) = (self.game(), seen.game.as_ref());
        let moment = |game: &Game| (game.log, game.board.fen(), game.ending);
        let (other_game, moved) =
            (old.map(|game| game.log) != new.map(|game| game.log), old.map(moment) != new.map(moment));
        if other_game {
            self.bottom = seen.side.unwrap_or(Color::White);
            self.cursor = self.bottom.fold_wb(Square::E2, Square::E7);
        }
        if moved {
            self.let_go();
            self.message = self.message.take().filter(|_| other_game);
            (self.resigning, self.thinking_since) = (false, None);
        }
        self.thinking_since =
            (seen.activity == Activity::Thinking).then(|| self.thinking_since.unwrap_or_else(Instant::now));
        (self.seen, self.offline) = (Some(seen), None);
    }

    pub fn list(&mut self, page: Page, first: bool) {
        match &mut self.browser {
            _ if first => self.browser = Some(Browser { page, chosen: 0, top: 0 }),
            Some(browser) => {
                browser.page.rows.extend(page.rows);
                browser.page.older = page.older;
            }
            None => {}
        }
    }
}
