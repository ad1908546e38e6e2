//! The squares and pieces. Every highlight has a sign as well as a colour, so none is lost where there is no colour.

use chess::role_name;
use protocol::Game;
use ratatui::Frame;
use ratatui::layout::{Constraint, Rect, Size};
use ratatui::style::{Color as Paint, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear};
use shakmaty::{Color, File, Piece, Position, Rank, Square};

use crate::state::{PROMOTIONS, Spot, State, landing};

/// Room for the ranks' numbers.
const MARGIN: u16 = 3;

/// Backgrounds of light and dark squares, from the 256 colours. Both sides' pieces stand out on each.
const PLAIN: [u8; 2] = [137, 94];
const LAST_MOVE: [u8; 2] = [142, 100];
const TARGET: [u8; 2] = [71, 28];
const SELECTED: u8 = 30;
const CURSOR: u8 = 33;
const CHECK: u8 = 160;

pub fn glyph(piece: Piece) -> char {
    piece.color.fold_wb(['♙', '♘', '♗', '♖', '♕', '♔'], ['♟', '♞', '♝', '♜', '♛', '♚'])[piece.role as usize - 1]
}

/// The room that it takes with squares of this size.
pub const fn size(cell: Size) -> Size {
    Size::new(MARGIN + 8 * cell.width, 8 * cell.height + 1)
}

/// A square's middle three characters, and its background.
fn look(state: &State, game: &Game, square: Square, is_target: bool) -> (Line<'static>, u8) {
    let (position, shade) = (game.board.position(), usize::from(square.is_dark()));
    let (piece, last) = (position.board().piece_at(square), game.moves.last().map(|(m, _)| *m));
    let in_check = position.is_check() && position.board().king_of(position.turn()) == Some(square);
    let (signs, background) = match () {
        () if state.selected == Some(square) => (["(", ")"], if state.cursor == square { CURSOR } else { SELECTED }),
        () if state.cursor == square && state.side().is_some() && game.ending.is_none() => {
            (["[", "]"], if in_check { CHECK } else { CURSOR })
        }
        () if in_check => (["!", "!"], CHECK),
        () if is_target => ([if piece.is_some() { "×" } else { " " }, " "], TARGET[shade]),
        () if last.is_some_and(|m| m.from() == Some(square) || landing(m) == square) => (["'", " "], LAST_MOVE[shade]),
        () => ([" ", " "], PLAIN[shade]),
    };
    let colourless = std::env::var_os("NO_COLOR").is_some_and(|set| !set.is_empty());
    let middle = match piece {
        Some(piece) => {
            Span::styled(glyph(piece).to_string(), Style::new().fg(Paint::Indexed(piece.color.fold_wb(231, 16))).bold())
        }
        None if is_target => "•".into(),
        None => if colourless { "·" } else { " " }.into(),
    };
    (Line::from(vec![signs[0].into(), middle, signs[1].into()]).fg(Paint::Indexed(231)).centered(), background)
}

/// Draws it at the top left of `area`, and says what lies where.
pub fn draw(frame: &mut Frame<'_>, area: Rect, cell: Size, state: &State, game: &Game) -> Vec<(Rect, Spot)> {
    let (targets, mut spots): (Vec<Square>, _) = (state.choices().map(landing).collect(), Vec::new());
    for square in Square::ALL {
        let seen = state.bottom.fold_wb(square.flip_vertical(), square.flip_horizontal());
        let (x, y) =
            (area.x + MARGIN + u16::from(seen.file()) * cell.width, area.y + u16::from(seen.rank()) * cell.height);
        let (whole, middle) = (Rect::new(x, y, cell.width, cell.height), y + cell.height / 2);
        let (content, background) = look(state, game, square, targets.contains(&square));
        frame.render_widget(content, Rect::new(x, middle, cell.width, 1));
        frame.buffer_mut().set_style(whole, Style::new().bg(Paint::Indexed(background)));
        if seen.file() == File::A {
            frame.render_widget(Line::from(square.rank().to_string()).centered(), Rect::new(area.x, middle, MARGIN, 1));
        }
        if seen.rank() == Rank::Eighth {
            frame.render_widget(
                Line::from(square.file().to_string()).centered(),
                Rect::new(x, whole.bottom(), cell.width, 1),
            );
        }
        spots.push((whole, Spot::Square(square)));
    }
    if let Some(marked) = state.promotion {
        spots.extend(promotions(frame, area, game.board.turn(), marked));
    }
    spots
}

fn promotions(frame: &mut Frame<'_>, board: Rect, color: Color, marked: usize) -> Vec<(Rect, Spot)> {
    let (area, block) =
        (board.centered(Constraint::Length(16), Constraint::Length(6)), Block::bordered().title(" Promote to "));
    frame.render_widget(Clear, area);
    frame.render_widget(&block, area);
    let rows = block.inner(area).rows().zip(PROMOTIONS).enumerate().map(|(place, (row, role))| {
        let line = Line::from(format!(
            "{} {} {}",
            if place == marked { " >" } else { "  " },
            glyph(Piece { color, role }),
            role_name(role)
        ));
        frame.render_widget(if place == marked { line.reversed() } else { line }, row);
        (row, Spot::Promotion(place))
    });
    rows.collect()
}
