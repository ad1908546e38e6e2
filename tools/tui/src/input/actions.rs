//! What the person can do, by key or by mouse. An action gives a request if it needs the referee. One that cannot be
//! done leaves a message that says why.

use chess::Declaration;
use ledger::{Commit, Rejection};
use shakmaty::{Color, Position, Role, Square};

use crate::job::Request;
use crate::state::{State, landing};

impl State {
    /// Opens a game of the list, and closes the list.
    pub(super) fn open_row(&mut self, row: usize) -> Option<Request> {
        let log = self.browser.as_ref()?.page.rows.get(row)?.log;
        self.browser = None;
        Some(Request::Open(log))
    }

    /// Moves the cursor, in directions as the person sees the board. It stops at the edge.
    pub(super) fn move_cursor(&mut self, right: i32, up: i32) {
        let direction = self.bottom.fold_wb(1, -1);
        let (file, rank) = self.cursor.coords();
        let file = file.offset(right * direction).unwrap_or(file);
        let rank = rank.offset(up * direction).unwrap_or(rank);
        self.cursor = Square::from_coords(file, rank);
    }

    /// Moves the selected piece to the cursor if it can go there, and otherwise selects what is there.
    pub(super) fn select_or_move(&mut self) -> Option<Request> {
        let side = self.require_side_in_play()?;
        let game = self.game()?;
        if !game.is_turn_of(side) {
            self.say("It is not your turn.");
            return None;
        }
        let is_own_piece = game.board.position().board().color_at(self.cursor) == Some(side);
        match self.move_to(self.cursor) {
            Some(wanted) if wanted.is_promotion() => self.promotion = Some(0),
            Some(_) => return self.move_to_cursor(None),
            None if is_own_piece && self.selected == Some(self.cursor) => self.selected = None,
            None if is_own_piece => self.selected = Some(self.cursor),
            None if self.selected.is_some() => {
                self.selected = None;
                self.say("It cannot go there.");
            }
            None => {}
        }
        None
    }

    pub(super) fn move_to_cursor(&mut self, promotion: Option<Role>) -> Option<Request> {
        let mut moves = self.selected_moves().into_iter();
        let chosen = moves.find(|legal| landing(*legal) == self.cursor && legal.promotion() == promotion)?;
        self.deselect();
        let draft = self.game()?.draft_move(chosen, None);
        self.submit(draft)
    }

    /// Begins a game on the other side, or as White if nothing is open.
    pub(super) fn swap_colours(&mut self) -> Option<Request> {
        if self.reading.is_none() {
            return Some(Request::NewGame(Color::White));
        }
        let side = self.require_side()?;
        Some(Request::NewGame(!side))
    }

    /// Begins a game on the same side, once this one is over.
    pub(super) fn restart(&mut self) -> Option<Request> {
        if self.game()?.ending.is_none() {
            self.say("R restarts once the game is over. N begins another now.");
            return None;
        }
        let side = self.require_side()?;
        Some(Request::NewGame(side))
    }

    /// Grants the other side's takeback, or else asks for one.
    pub(super) fn take_back(&mut self) -> Option<Request> {
        let side = self.require_side_in_play()?;
        let game = self.game()?;
        // On the person's turn, the latest move is the other side's, and theirs is the one before it.
        let moves_to_undo = if game.is_turn_of(side) { 2 } else { 1 };
        if game.takeback_offers[!side] || game.moves.len() >= moves_to_undo {
            return Some(Request::TakeBack);
        }
        self.say("You have no move to take back.");
        None
    }

    /// Claims, accepts or offers a draw, as the game allows.
    pub(super) fn seek_draw(&mut self) -> Option<Request> {
        let side = self.require_side_in_play()?;
        let game = self.game()?;
        let draft = game.draft_declaration(side, game.draw_action(side), None);
        self.submit(draft)
    }

    /// Resigns if the person has confirmed it, and otherwise asks them to.
    pub(super) fn resign(&mut self, is_confirmed: bool) -> Option<Request> {
        let side = self.require_side_in_play()?;
        if !is_confirmed {
            self.resigning = true;
            self.say("Press X again to resign.");
            return None;
        }
        let draft = self.game()?.draft_declaration(side, Declaration::Resign, None);
        self.submit(draft)
    }

    /// The person's side in the open game. A watcher is told that they have none.
    fn require_side(&mut self) -> Option<Color> {
        let reading = self.reading.as_ref().filter(|reading| reading.game.is_some())?;
        let side = reading.side;
        if side.is_none() {
            self.say("You are watching: you have no key in this game.");
        }
        side
    }

    /// The person's side, if the game goes on. Otherwise they are told why they cannot play.
    fn require_side_in_play(&mut self) -> Option<Color> {
        let side = self.require_side()?;
        if self.game()?.ending.is_some() {
            self.say("The game is over. R plays again, and N swaps colours.");
            return None;
        }
        Some(side)
    }

    fn submit(&mut self, draft: Result<Commit, Rejection>) -> Option<Request> {
        match draft {
            Ok(commit) => Some(Request::Submit(commit)),
            Err(error) => {
                self.say(&error.to_string());
                None
            }
        }
    }

    fn say(&mut self, message: &str) {
        self.message = Some(message.into());
    }
}
