//! The panel beside the board: the players, the last moves, whose turn it is, and the latest remark.

use chess::{Declaration, Ending, Score, numbered};
use protocol::GameView;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Text};
use shakmaty::{Color, Position};
use wording::printable;

use super::board::glyph;
use super::text::wrapped;
use crate::event::Reading;
use crate::state::State;

const SPINNER: [char; 4] = ['|', '/', '-', '\\'];
const SPINNER_MILLISECONDS: usize = 200;
/// The rows that the status may not take: one for each player, one at least for the moves, and a blank last one.
const RESERVED_ROWS: u16 = 4;

pub fn draw(frame: &mut Frame<'_>, area: Rect, state: &State, reading: &Reading, game: &GameView) {
    let mut status_lines = status(state, reading, game);
    status_lines.extend(latest_remark(game));
    let status = wrapped(status_lines);
    let wanted_height = u16::try_from(status.line_count(area.width)).unwrap_or(u16::MAX);
    let heights = [
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(wanted_height.min(area.height.saturating_sub(RESERVED_ROWS))),
        Constraint::Length(1),
        Constraint::Length(1),
    ];
    let [top_area, moves_area, status_area, bottom_area, _] = Layout::vertical(heights).areas(area);
    frame.render_widget(player(reading, !state.bottom), top_area);
    frame.render_widget(status, status_area);
    frame.render_widget(player(reading, state.bottom), bottom_area);

    // A blank row stays between the moves and the status.
    let room = usize::from(moves_area.height.saturating_sub(1));
    let lines = move_lines(game);
    let hidden = lines.len().saturating_sub(room);
    frame.render_widget(Text::from_iter(lines.into_iter().skip(hidden)), moves_area);
}

fn name(reading: &Reading, side: Color) -> String {
    printable(&format!("{:.24}", reading.names[side])).into_owned()
}

fn player(reading: &Reading, side: Color) -> Line<'static> {
    let you = if reading.side == Some(side) { " (you)" } else { "" };
    Line::from(format!("{} {}{you}", glyph(side.king()), name(reading, side)))
}

/// The moves so far, with White's move and Black's reply on one line.
fn move_lines(game: &GameView) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for (ply, _, san) in game.plies() {
        let number = ply.div_ceil(2);
        let san = san.to_string();
        let is_white = ply % 2 == 1;
        if is_white {
            lines.push(format!("{number:>3}. {san:8}"));
        } else if let Some(line) = lines.last_mut() {
            line.push_str(&san);
        } else {
            // The game began from a position in which Black was to move.
            lines.push(format!("{number:>3}. {:8}{san}", "..."));
        }
    }
    lines
}

/// The remark that came with the last move, or else with the one before it.
fn latest_remark(game: &GameView) -> Option<Line<'static>> {
    for (ply, _, san) in game.plies().rev().take(2) {
        if let Some(note) = game.note(ply) {
            let played = numbered(ply, &san.to_string());
            let note = format!("{note:.500}");
            return Some(Line::from(format!("{played}: {}", printable(&note))).italic());
        }
    }
    None
}

/// How the game ended, or else whose turn it is and what has been offered.
fn status(state: &State, reading: &Reading, game: &GameView) -> Vec<Line<'static>> {
    if let Some(ending) = game.ending {
        return vec![Line::from(outcome(reading, ending)).bold()];
    }
    let mut lines = vec![Line::from(whose_turn(state, reading, game)).bold()];
    for side in Color::ALL {
        if game.draw_offers[side] {
            lines.push(offer(reading, side, "a draw", 'D'));
        }
        if game.takeback_offers[side] {
            lines.push(offer(reading, side, "a takeback", 'U'));
        }
    }
    if reading.side.is_some_and(|side| game.draw_action(side) == Declaration::ClaimDraw) {
        lines.push(Line::from("D claims a draw").yellow());
    }
    lines
}

fn outcome(reading: &Reading, Ending { result, reason }: Ending) -> String {
    let winner = match result {
        Score::WhiteWins => Some(Color::White),
        Score::BlackWins => Some(Color::Black),
        Score::Draw => None,
    };
    let verdict = match winner {
        None => "Draw".to_owned(),
        Some(side) if reading.side == Some(side) => "You win".to_owned(),
        Some(side) => format!("{} wins", name(reading, side)),
    };
    format!("{verdict}: {result}, {}", reason.to_string().replace('_', " "))
}

fn whose_turn(state: &State, reading: &Reading, game: &GameView) -> String {
    let turn = game.board.turn();
    let check = if game.board.position().is_check() { ", in check" } else { "" };
    if reading.side == Some(turn) {
        format!("Your move{check}")
    } else if state.why_stuck().is_some() {
        format!("{} did not move", name(reading, turn))
    } else if let Some(since) = state.thinking_since {
        let elapsed = since.elapsed();
        let spins = elapsed.as_millis() as usize / SPINNER_MILLISECONDS;
        format!("Thinking {} {} s", SPINNER[spins % SPINNER.len()], elapsed.as_secs())
    } else {
        format!("{} to move{check}", name(reading, turn))
    }
}

/// Says that `side` asks for `what`. If the person is the other player, it names the key that agrees.
fn offer(reading: &Reading, side: Color, what: &str, key: char) -> Line<'static> {
    let text = match reading.side {
        Some(own) if own == side => format!("You ask for {what}"),
        Some(_) => format!("{} asks for {what}; {key} agrees", name(reading, side)),
        None => format!("{} asks for {what}", name(reading, side)),
    };
    Line::from(text).yellow()
}
