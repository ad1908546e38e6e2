//! What keys and the mouse do. They change the [`State`], and some of them also give a [`Wish`].

mod actions;
mod keys;
mod mouse;
mod wish;

use ratatui::crossterm::event::Event;
pub use wish::Wish;

use crate::state::State;

impl State {
    pub fn handle_input(&mut self, event: &Event) -> Option<Wish> {
        match *event {
            Event::Key(key) => self.handle_key(key),
            Event::Mouse(mouse) => self.handle_mouse(mouse).map(Wish::Request),
            _ => None,
        }
    }
}
