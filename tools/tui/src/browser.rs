//! The person's place in the list of games.

use crate::games::Page;
use crate::job::Request;

/// The list of games, while it is open.
pub struct Browser {
    /// Every game that has been read so far.
    pub page: Page,
    /// The row that Enter opens.
    pub chosen: usize,
    /// The first row on the screen.
    pub top: usize,
}

impl Browser {
    pub fn new(page: Page) -> Self {
        Self { page, chosen: 0, top: 0 }
    }

    pub fn append(&mut self, older: Page) {
        self.page.rows.extend(older.rows);
        self.page.older = older.older;
    }

    /// Moves the choice down by so many rows. Going past the last game asks for older ones.
    pub fn scroll(&mut self, rows: isize) -> Option<Request> {
        let wanted = self.chosen.saturating_add_signed(rows);
        let count = self.page.rows.len();
        self.chosen = wanted.min(count.saturating_sub(1));
        if wanted < count {
            return None;
        }
        // It is taken out, so that a key that is held down asks only once.
        let older = self.page.older.take()?;
        Some(Request::ListGames { older: Some(older) })
    }

    /// Moves `top` as little as it must for the chosen row to be among the `height` rows on the screen.
    pub fn keep_choice_in_view(&mut self, height: usize) {
        let least_top = (self.chosen + 1).saturating_sub(height);
        self.top = self.top.min(self.chosen).max(least_top);
    }
}
