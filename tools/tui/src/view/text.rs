//! Text that runs over several lines.

use ratatui::text::Text;
use ratatui::widgets::{Paragraph, Wrap};

pub fn wrapped<'a>(text: impl Into<Text<'a>>) -> Paragraph<'a> {
    Paragraph::new(text).wrap(Wrap { trim: true })
}
