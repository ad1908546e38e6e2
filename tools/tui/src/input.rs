//! What keys and the mouse do.

use chess::Declaration;
use ledger::{Commit, Rejection};
use ratatui::crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;
use shakmaty::{Color, File, Position as _, Rank, Role, Square};

use crate::state::{PROMOTIONS, Spot, State, landing};
use crate::worker::Job;

/// The rows that Page Up and Page Down go by.
const LEAP: isize = 20;

/// What the person wants that is more than a change to the screen.
pub enum Wish {
    Job(Job),
    Suspend,
    Quit,
}

impl State {
    pub fn input(&mut self, event: &Event) -> Option<Wish> {
        match *event {
            Event::Key(KeyEvent { kind: KeyEventKind::Release, .. }) => None,
            Event::Key(KeyEvent { code, modifiers, .. }) if modifiers.contains(KeyModifiers::CONTROL) => match code {
                KeyCode::Char('c') => Some(Wish::Quit),
                KeyCode::Char('z') => Some(Wish::Suspend),
                _ => None,
            },
            Event::Key(KeyEvent { code: KeyCode::Char(' '), .. }) => self.key(KeyCode::Enter),
            Event::Key(KeyEvent { code: KeyCode::Char(letter), .. }) => {
                self.key(KeyCode::Char(letter.to_ascii_lowercase()))
            }
            Event::Key(KeyEvent { code, .. }) => self.key(code),
            Event::Mouse(mouse) => self.mouse(mouse).map(Wish::Job),
            _ => None,
        }
    }

    fn key(&mut self, code: KeyCode) -> Option<Wish> {
        let resigning = std::mem::take(&mut self.resigning);
        self.message = None;
        let job = match (code, self.promotion) {
            (KeyCode::Char('q') | KeyCode::Esc, _) if self.too_small => return Some(Wish::Quit),
            _ if self.too_small => None,
            (_, Some(marked)) => self.promotion_key(code, marked),
            (KeyCode::Esc | KeyCode::Char('g'), _) if self.browser.is_some() && self.seen.is_some() => {
                self.browser.take().and(None)
            }
            (KeyCode::Esc, _) if resigning || self.selected.take().is_some() => None,
            (KeyCode::Char('q') | KeyCode::Esc, _) => return Some(Wish::Quit),
            _ if self.browser.is_some() => self.browser_key(code),
            _ => self.board_key(code, resigning),
        };
        job.map(Wish::Job)
    }

    fn mouse(&mut self, MouseEvent { kind, column, row, .. }: MouseEvent) -> Option<Job> {
        let spot =
            self.spots.iter().rev().find(|(area, _)| area.contains(Position::new(column, row))).map(|(_, spot)| *spot);
        if kind == MouseEventKind::Down(MouseButton::Left) {
            (self.message, self.resigning) = (None, false);
        }
        match (kind, spot) {
            (MouseEventKind::ScrollUp, _) => self.scroll(-1),
            (MouseEventKind::ScrollDown, _) => self.scroll(1),
            (MouseEventKind::Down(MouseButton::Left), Some(Spot::Row(row))) => self.open(row),
            (MouseEventKind::Down(MouseButton::Left), Some(Spot::Promotion(marked))) => {
                self.play(Some(PROMOTIONS[marked]))
            }
            (MouseEventKind::Down(MouseButton::Left), Some(Spot::Square(square))) => {
                (self.cursor, self.promotion) = (square, None);
                self.touch()
            }
            (MouseEventKind::Down(_), _) => {
                self.let_go();
                None
            }
            // The end of a drag.
            (MouseEventKind::Up(MouseButton::Left), Some(Spot::Square(square)))
                if self.promotion.is_none() && self.choices().any(|m| landing(m) == square) =>
            {
                self.cursor = square;
                self.touch()
            }
            _ => None,
        }
    }

    fn browser_key(&mut self, code: KeyCode) -> Option<Job> {
        match code {
            KeyCode::Up => self.scroll(-1),
            KeyCode::Down => self.scroll(1),
            KeyCode::PageUp => self.scroll(-LEAP),
            KeyCode::PageDown => self.scroll(LEAP),
            KeyCode::Enter => self.open(self.browser.as_ref()?.chosen),
            KeyCode::Char('n') => self.browser.take().map(|_| Job::New(Color::White)),
            _ => None,
        }
    }

    /// Going past the last game asks for older ones.
    fn scroll(&mut self, by: isize) -> Option<Job> {
        let browser = self.browser.as_mut()?;
        let (wanted, rows) = (browser.chosen.saturating_add_signed(by), browser.page.rows.len());
        browser.chosen = wanted.min(rows.saturating_sub(1));
        browser.page.older.take_if(|_| wanted >= rows).map(|older| Job::List(Some(older)))
    }

    fn open(&mut self, row: usize) -> Option<Job> {
        let log = self.browser.as_ref()?.page.rows.get(row)?.log;
        self.browser = None;
        Some(Job::Open(log))
    }

    fn promotion_key(&mut self, code: KeyCode, marked: usize) -> Option<Job> {
        let count = PROMOTIONS.len();
        match code {
            KeyCode::Enter => return self.play(Some(PROMOTIONS[marked])),
            KeyCode::Char(letter) => {
                return self.play(Some(PROMOTIONS.into_iter().find(|role| role.char() == letter)?));
            }
            KeyCode::Down | KeyCode::Right => self.promotion = Some((marked + 1) % count),
            KeyCode::Up | KeyCode::Left => self.promotion = Some((marked + count - 1) % count),
            KeyCode::Esc => self.promotion = None,
            _ => {}
        }
        None
    }

    fn say<T>(&mut self, message: &str) -> Option<T> {
        self.message = Some(message.into());
        None
    }

    /// The person's side, or a message for one who has none.
    fn seat(&mut self) -> Option<Color> {
        self.game()?;
        self.side().or_else(|| self.say("You are watching: you have no key in this game."))
    }

    /// The same, in a game that goes on.
    fn playing(&mut self) -> Option<Color> {
        let side = self.seat()?;
        if self.game()?.ending.is_none() {
            Some(side)
        } else {
            self.say("The game is over. R plays again, and N swaps colours.")
        }
    }

    fn board_key(&mut self, code: KeyCode, resigning: bool) -> Option<Job> {
        match code {
            KeyCode::Left => self.step(-1, 0),
            KeyCode::Right => self.step(1, 0),
            KeyCode::Up => self.step(0, 1),
            KeyCode::Down => self.step(0, -1),
            KeyCode::Enter if self.is_stuck() => return Some(Job::Retry { by_engine: false }),
            KeyCode::Char('e') if self.is_stuck() => return Some(Job::Retry { by_engine: true }),
            KeyCode::Enter => return self.touch(),
            KeyCode::Char('f') => self.bottom = !self.bottom,
            KeyCode::Char('g') => return Some(Job::List(None)),
            KeyCode::Char('n') if self.seen.is_none() => return Some(Job::New(Color::White)),
            KeyCode::Char('n') => return Some(Job::New(!self.seat()?)),
            KeyCode::Char('r') if self.game()?.ending.is_some() => return Some(Job::New(self.seat()?)),
            KeyCode::Char('r') => return self.say("R restarts once the game is over. N begins another now."),
            KeyCode::Char('u') => {
                let (side, game) = (self.playing()?, self.game()?);
                let possible = game.takeback_offers[!side] || game.moves.len() > usize::from(game.is_turn_of(side));
                return if possible { Some(Job::Undo) } else { self.say("You have no move to take back.") };
            }
            KeyCode::Char('d') => {
                let (side, game) = (self.playing()?, self.game()?);
                return self.submit(game.draft_declaration(side, game.draw_action(side), None));
            }
            KeyCode::Char('x') => {
                let side = self.playing()?;
                self.resigning = !resigning;
                return match resigning {
                    true => self.submit(self.game()?.draft_declaration(side, Declaration::Resign, None)),
                    false => self.say("Press X again to resign."),
                };
            }
            _ => {}
        }
        None
    }

    /// Moves the cursor as the person sees the board.
    fn step(&mut self, right: i32, up: i32) {
        let (way, (file, rank)): (i32, (File, Rank)) = (self.bottom.fold_wb(1, -1), self.cursor.coords());
        self.cursor =
            Square::from_coords(file.offset(right * way).unwrap_or(file), rank.offset(up * way).unwrap_or(rank));
    }

    /// Moves the selected piece to the cursor if it can go there, and otherwise selects what is there.
    fn touch(&mut self) -> Option<Job> {
        let (side, game) = (self.playing()?, self.game()?);
        let (ours, own_turn) =
            (game.board.position().board().color_at(self.cursor) == Some(side), game.is_turn_of(side));
        let wanted = self.choices().find(|m| landing(*m) == self.cursor);
        match wanted {
            _ if !own_turn => return self.say("It is not your turn."),
            Some(m) if m.is_promotion() => self.promotion = Some(0),
            Some(_) => return self.play(None),
            None if ours => self.selected = Some(self.cursor).filter(|square| Some(*square) != self.selected),
            None if self.selected.take().is_some() => return self.say("It cannot go there."),
            None => {}
        }
        None
    }

    fn play(&mut self, promotion: Option<Role>) -> Option<Job> {
        let m = self.choices().find(|m| landing(*m) == self.cursor && m.promotion() == promotion)?;
        self.let_go();
        self.submit(self.game()?.draft_move(m, None))
    }

    fn submit(&mut self, draft: Result<Commit, Rejection>) -> Option<Job> {
        draft.map_or_else(|error| self.say(&error.to_string()), |commit| Some(Job::Submit(commit)))
    }
}
