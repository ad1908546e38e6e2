//! The whole screen. Names, remarks and errors are other people's text, so the view makes them printable.

mod board;
mod game_list;
mod panel;
mod text;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::style::Stylize;
use ratatui::text::{Line, Text};
use text::wrapped;
use wording::printable;

use crate::event::Reading;
use crate::state::{Spot, State};

const SMALLEST_SQUARE: Size = Size::new(3, 1);
/// The sizes that a square can have, in characters. The first that fits is taken.
const SQUARE_SIZES: [Size; 3] = [Size::new(7, 3), Size::new(5, 2), SMALLEST_SQUARE];
/// The room that is needed besides the board: the panel to its right, and the messages and keys under it.
const AROUND_BOARD: Size = Size::new(29, 6);

// In these, `_` stands for a space that does not break, so that a key stays on one line with its meaning.
const BOARD_KEYS: &str = "Arrows,_Enter_or_the_mouse_move  U_undo  F_flip  N_new  G_games  D_draw  X_resign  Q_quit";
const GAME_OVER_KEYS: &str = "R_restart  N_new,_with_colours_swapped  F_flip  G_games  Q_quit";
const WATCHER_KEYS: &str = "F_flip  G_games  Q_quit";
const PROMOTION_KEYS: &str = "Arrows_and_Enter,_or_Q,_R,_B_or_N,_choose  Esc_goes_back";
const BROWSER_KEYS: &str = "Arrows_choose  Enter_opens  N_new  Esc_goes_back  Q_quit";

const HOW_TO_INVITE: &str = "Give this link to one other player. It opens in a browser, with `referee chess --url 'LINK'`, \
                             or for an agent with `referee mcp --join 'LINK'`. A second terminal on this account needs its \
                             own --data.";

/// Draws everything, and notes in `state` what a click can land on.
pub fn draw(frame: &mut Frame<'_>, state: &mut State) {
    let window = frame.area();
    let fits = |square_size: &Size| {
        let needed = window_needed(*square_size);
        needed.width <= window.width && needed.height <= window.height
    };
    let Some(square_size) = SQUARE_SIZES.into_iter().find(fits) else {
        state.too_small = true;
        state.spots.clear();
        let least = window_needed(SMALLEST_SQUARE);
        let notice = format!("The window is too small: {}. Make it {least} or more. Q quits.", window.as_size());
        frame.render_widget(wrapped(notice), window);
        return;
    };
    state.too_small = false;

    let keys_height = Constraint::Length(2);
    let heights = if state.browser.is_some() {
        let notices_height = if state.message.is_some() { 2 } else { 0 };
        [Constraint::Fill(1), Constraint::Length(notices_height), keys_height]
    } else {
        [Constraint::Length(board::size(square_size).height), Constraint::Fill(1), keys_height]
    };
    let [main_area, notices_area, keys_area] = Layout::vertical(heights).areas(window);
    state.spots = match &mut state.browser {
        Some(browser) => game_list::draw(frame, main_area, browser),
        None => draw_reading(frame, main_area, square_size, state),
    };
    frame.render_widget(wrapped(notices(state)), notices_area);
    frame.render_widget(wrapped(keys(state).replace('_', "\u{a0}")).dim(), keys_area);
}

fn window_needed(square_size: Size) -> Size {
    let board = board::size(square_size);
    Size::new(board.width + AROUND_BOARD.width, board.height + AROUND_BOARD.height)
}

/// Draws the open game, or the invitation to a table that has none yet. It returns what lies where.
fn draw_reading(frame: &mut Frame<'_>, area: Rect, square_size: Size, state: &State) -> Vec<(Rect, Spot)> {
    let Some(reading) = &state.reading else { return Vec::new() };
    let Some(game) = &reading.game else {
        frame.render_widget(wrapped(invitation(reading)), area);
        return Vec::new();
    };
    let widths = [Constraint::Length(board::size(square_size).width), Constraint::Fill(1)];
    let [board_area, panel_area] = Layout::horizontal(widths).spacing(2).areas(area);
    let spots = board::draw(frame, board_area, square_size, state, game);
    panel::draw(frame, panel_area, state, reading, game);
    spots
}

fn invitation(reading: &Reading) -> Text<'static> {
    let mut lines = vec![Line::from("Waiting for the other player").bold()];
    if reading.link.invitation.is_some() {
        lines.push(Line::from(HOW_TO_INVITE));
        lines.push(Line::from(printable(&reading.link.to_string()).into_owned()));
    }
    Text::from(lines)
}

/// What has gone wrong, if anything has.
fn notices(state: &State) -> Text<'static> {
    let mut notices = Vec::new();
    if let Some(message) = &state.message {
        notices.push(message.clone());
    }
    if let Some(why) = &state.offline {
        notices.push(format!("Trying again: {why}."));
    }
    if state.browser.is_none()
        && let Some(why) = state.why_stuck()
    {
        notices.push(format!("Enter asks again, and E has the engine make this move. The game is saved: {why}."));
    }
    notices.iter().map(|notice| Line::from(printable(notice).into_owned()).yellow()).collect()
}

/// The keys that do something now.
fn keys(state: &State) -> &'static str {
    if state.browser.is_some() {
        return BROWSER_KEYS;
    }
    let Some(game) = state.game() else { return WATCHER_KEYS };
    if state.side().is_none() {
        WATCHER_KEYS
    } else if game.ending.is_some() {
        GAME_OVER_KEYS
    } else if state.promotion.is_some() {
        PROMOTION_KEYS
    } else {
        BOARD_KEYS
    }
}
