//! What the screen shows: the last reading of the log, and where the person is in making a move.

use std::time::Instant;

use protocol::GameView;
use ratatui::layout::Rect;
use shakmaty::uci::UciMove;
use shakmaty::{Color, Move, Position, Role, Square};

use crate::browser::Browser;
use crate::event::{Activity, Reading};
use crate::games::Page;

/// What a pawn can become, in the order offered.
pub const PROMOTIONS: [Role; 4] = [Role::Queen, Role::Rook, Role::Bishop, Role::Knight];

/// What a click lands on.
#[derive(Clone, Copy)]
pub enum Spot {
    Square(Square),
    Promotion(Role),
    /// A row of the list of games.
    Row(usize),
}

pub struct State {
    pub reading: Option<Reading>,
    pub browser: Option<Browser>,
    /// The side at the bottom of the board.
    pub bottom: Color,
    pub cursor: Square,
    /// The square of the piece that the person is about to move.
    pub selected: Option<Square>,
    /// While the person chooses what a pawn becomes, this is the index of the marked one of [`PROMOTIONS`].
    pub promotion: Option<usize>,
    /// Whether the last key was the one that resigns. It takes two in a row.
    pub resigning: bool,
    pub message: Option<String>,
    /// Why the referee cannot be read, if it cannot.
    pub offline: Option<String>,
    pub thinking_since: Option<Instant>,
    /// What was last drawn where. Later ones lie on top. There are none if the window is too small.
    pub spots: Vec<(Rect, Spot)>,
    pub too_small: bool,
}

impl Default for State {
    fn default() -> Self {
        Self {
            reading: None,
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

/// The square that a move's piece lands on. In castling it is the king's new square, where shakmaty gives the rook's.
pub fn landing(chess_move: Move) -> Square {
    match UciMove::from_standard(chess_move) {
        UciMove::Normal { to, .. } => to,
        _ => chess_move.to(),
    }
}

impl State {
    pub fn game(&self) -> Option<&GameView> {
        self.reading.as_ref()?.game.as_ref()
    }

    /// The person's side, if they have one.
    pub fn side(&self) -> Option<Color> {
        self.reading.as_ref()?.side
    }

    /// Why the machine could not move, if it could not.
    pub fn why_stuck(&self) -> Option<&str> {
        match &self.reading.as_ref()?.activity {
            Activity::Stuck(why) => Some(why),
            Activity::Idle | Activity::Thinking => None,
        }
    }

    pub fn shows_invitation(&self) -> bool {
        self.browser.is_none() && self.reading.as_ref().is_some_and(|reading| reading.game.is_none())
    }

    /// The legal moves of the selected piece.
    pub fn selected_moves(&self) -> Vec<Move> {
        let Some(game) = self.game() else { return Vec::new() };
        let legal_moves = game.board.position().legal_moves();
        legal_moves.into_iter().filter(|legal| legal.from() == self.selected).collect()
    }

    /// A legal move of the selected piece to `square`.
    pub fn move_to(&self, square: Square) -> Option<Move> {
        self.selected_moves().into_iter().find(|legal| landing(*legal) == square)
    }

    pub fn deselect(&mut self) {
        self.selected = None;
        self.promotion = None;
    }

    pub fn show_reading(&mut self, reading: Reading) {
        let old = self.game();
        let new = reading.game.as_ref();
        let is_other_game = old.map(|game| game.log) != new.map(|game| game.log);
        let position = |game: &GameView| (game.board.fen(), game.ending);
        let is_other_position = old.map(position) != new.map(position);

        if is_other_game {
            // The message stays, since it may say what went wrong in opening this game.
            self.bottom = reading.side.unwrap_or(Color::White);
            self.cursor = self.bottom.fold_wb(Square::E2, Square::E7);
        } else if is_other_position {
            self.message = None;
        }
        if is_other_game || is_other_position {
            self.deselect();
            self.resigning = false;
            self.thinking_since = None;
        }
        if reading.activity != Activity::Thinking {
            self.thinking_since = None;
        } else if self.thinking_since.is_none() {
            self.thinking_since = Some(Instant::now());
        }
        self.reading = Some(reading);
        self.offline = None;
    }

    pub fn show_latest_games(&mut self, page: Page) {
        self.browser = Some(Browser::new(page));
    }

    /// Adds games to the list, unless the person has closed it meanwhile.
    pub fn show_older_games(&mut self, page: Page) {
        if let Some(browser) = &mut self.browser {
            browser.append(page);
        }
    }
}
