//! What clicks, drags and the wheel do.

use ratatui::crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use crate::job::Request;
use crate::state::{Spot, State};

impl State {
    pub(super) fn handle_mouse(&mut self, mouse: MouseEvent) -> Option<Request> {
        let spot = self.spot_at(Position::new(mouse.column, mouse.row));
        match mouse.kind {
            MouseEventKind::ScrollUp => self.browser.as_mut()?.scroll(-1),
            MouseEventKind::ScrollDown => self.browser.as_mut()?.scroll(1),
            MouseEventKind::Down(MouseButton::Left) => self.click(spot),
            MouseEventKind::Down(_) => {
                self.deselect();
                None
            }
            MouseEventKind::Up(MouseButton::Left) => self.end_drag(spot),
            _ => None,
        }
    }

    /// The topmost thing that was drawn at `position`.
    fn spot_at(&self, position: Position) -> Option<Spot> {
        let (_, spot) = self.spots.iter().rev().find(|(area, _)| area.contains(position))?;
        Some(*spot)
    }

    fn click(&mut self, spot: Option<Spot>) -> Option<Request> {
        self.message = None;
        self.resigning = false;
        match spot {
            Some(Spot::Row(row)) => self.open_row(row),
            Some(Spot::Promotion(role)) => self.move_to_cursor(Some(role)),
            Some(Spot::Square(square)) => {
                self.cursor = square;
                self.promotion = None;
                self.select_or_move()
            }
            None => {
                self.deselect();
                None
            }
        }
    }

    /// Letting go of the button over a square that the selected piece can reach moves it there.
    fn end_drag(&mut self, spot: Option<Spot>) -> Option<Request> {
        let Some(Spot::Square(square)) = spot else { return None };
        if self.promotion.is_some() || self.move_to(square).is_none() {
            return None;
        }
        self.cursor = square;
        self.select_or_move()
    }
}
