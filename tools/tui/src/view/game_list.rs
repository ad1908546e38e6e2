//! The list of games.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;

use crate::browser::Browser;
use crate::state::Spot;

/// Draws the rows that fit, and returns where each lies.
pub fn draw(frame: &mut Frame<'_>, area: Rect, browser: &mut Browser) -> Vec<(Rect, Spot)> {
    let [heading_area, list_area] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    let count = browser.page.rows.len();
    let heading = if browser.page.older.is_some() {
        format!("Games: the latest {count}. Go past the last for older ones")
    } else if count == 0 {
        "There are no games yet".to_owned()
    } else {
        format!("Games, latest first: {count}")
    };
    frame.render_widget(Line::from(heading).bold(), heading_area);

    browser.keep_choice_in_view(list_area.height.into());
    let rows = browser.page.rows.iter().enumerate().skip(browser.top);
    let mut spots = Vec::new();
    for ((index, row), row_area) in rows.zip(list_area.rows()) {
        let line = if index == browser.chosen {
            Line::from(format!("> {row}")).reversed()
        } else {
            Line::from(format!("  {row}"))
        };
        frame.render_widget(line, row_area);
        spots.push((row_area, Spot::Row(index)));
    }
    spots
}
