//! Which key does what.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use shakmaty::Color;

use super::wish::Wish;
use crate::job::Request;
use crate::state::{PROMOTIONS, State};

/// The rows that Page Up and Page Down go by.
const PAGE_ROWS: isize = 20;

impl State {
    pub(super) fn handle_key(&mut self, key: KeyEvent) -> Option<Wish> {
        if key.kind == KeyEventKind::Release {
            return None;
        }
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return match key.code {
                KeyCode::Char('c') => Some(Wish::Quit),
                KeyCode::Char('z') => Some(Wish::Suspend),
                _ => None,
            };
        }
        let code = match key.code {
            KeyCode::Char(' ') => KeyCode::Enter,
            KeyCode::Char(letter) => KeyCode::Char(letter.to_ascii_lowercase()),
            other => other,
        };
        self.plain_key(code)
    }

    /// A key without Control. Esc backs out of one thing at a time, and quits when there is nothing to back out of.
    fn plain_key(&mut self, code: KeyCode) -> Option<Wish> {
        let was_resigning = self.resigning;
        self.resigning = false;
        self.message = None;

        let is_quit_key = matches!(code, KeyCode::Char('q') | KeyCode::Esc);
        if self.too_small {
            return is_quit_key.then_some(Wish::Quit);
        }
        if let Some(marked) = self.promotion {
            return self.promotion_key(code, marked).map(Wish::Request);
        }
        let list_covers_board = self.browser.is_some() && self.reading.is_some();
        if list_covers_board && matches!(code, KeyCode::Esc | KeyCode::Char('g')) {
            self.browser = None;
            return None;
        }
        if code == KeyCode::Esc && was_resigning {
            return None;
        }
        if code == KeyCode::Esc && self.selected.is_some() {
            self.selected = None;
            return None;
        }
        if is_quit_key {
            return Some(Wish::Quit);
        }
        let request = if self.browser.is_some() { self.browser_key(code) } else { self.board_key(code, was_resigning) };
        request.map(Wish::Request)
    }

    fn browser_key(&mut self, code: KeyCode) -> Option<Request> {
        let browser = self.browser.as_mut()?;
        match code {
            KeyCode::Up => browser.scroll(-1),
            KeyCode::Down => browser.scroll(1),
            KeyCode::PageUp => browser.scroll(-PAGE_ROWS),
            KeyCode::PageDown => browser.scroll(PAGE_ROWS),
            KeyCode::Enter => {
                let chosen = browser.chosen;
                self.open_row(chosen)
            }
            KeyCode::Char('n') => {
                self.browser = None;
                Some(Request::NewGame(Color::White))
            }
            _ => None,
        }
    }

    fn promotion_key(&mut self, code: KeyCode, marked: usize) -> Option<Request> {
        let count = PROMOTIONS.len();
        match code {
            KeyCode::Enter => return self.move_to_cursor(Some(PROMOTIONS[marked])),
            KeyCode::Char(letter) => {
                let role = PROMOTIONS.into_iter().find(|role| role.char() == letter)?;
                return self.move_to_cursor(Some(role));
            }
            KeyCode::Down | KeyCode::Right => self.promotion = Some((marked + 1) % count),
            KeyCode::Up | KeyCode::Left => self.promotion = Some((marked + count - 1) % count),
            KeyCode::Esc => self.promotion = None,
            _ => {}
        }
        None
    }

    fn board_key(&mut self, code: KeyCode, was_resigning: bool) -> Option<Request> {
        let is_stuck = self.why_stuck().is_some();
        match code {
            KeyCode::Left => self.move_cursor(-1, 0),
            KeyCode::Right => self.move_cursor(1, 0),
            KeyCode::Up => self.move_cursor(0, 1),
            KeyCode::Down => self.move_cursor(0, -1),
            KeyCode::Char('f') => self.bottom = !self.bottom,
            KeyCode::Enter if is_stuck => return Some(Request::RetryTurn { by_engine: false }),
            KeyCode::Char('e') if is_stuck => return Some(Request::RetryTurn { by_engine: true }),
            KeyCode::Enter => return self.select_or_move(),
            KeyCode::Char('g') => return Some(Request::ListGames { older: None }),
            KeyCode::Char('n') => return self.swap_colours(),
            KeyCode::Char('r') => return self.restart(),
            KeyCode::Char('u') => return self.take_back(),
            KeyCode::Char('d') => return self.seek_draw(),
            KeyCode::Char('x') => return self.resign(was_resigning),
            _ => {}
        }
        None
    }
}
