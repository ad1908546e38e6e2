//! The squares and pieces. Every highlight has a sign as well as a colour, so none is lost where there is no colour.

use chess::role_name;
use protocol::GameView;
use ratatui::Frame;
use ratatui::layout::{Constraint, Rect, Size};
use ratatui::style::{Color as Paint, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Clear};
use shakmaty::{Color, File, Piece, Position, Rank, Role, Square};

use crate::state::{PROMOTIONS, Spot, State, landing};

/// Room for the ranks' numbers.
const MARGIN: u16 = 3;

// These are from the terminal's 256 colours. Both sides' pieces stand out on each background.
const WHITE: Paint = Paint::Indexed(231);
const BLACK: Paint = Paint::Indexed(16);
const PLAIN: Shades = Shades { light: Paint::Indexed(137), dark: Paint::Indexed(94) };
const LAST_MOVE: Shades = Shades { light: Paint::Indexed(142), dark: Paint::Indexed(100) };
const TARGET: Shades = Shades { light: Paint::Indexed(71), dark: Paint::Indexed(28) };
const SELECTED: Paint = Paint::Indexed(30);
const CURSOR: Paint = Paint::Indexed(33);
const CHECK: Paint = Paint::Indexed(160);

/// A background that differs between light and dark squares.
struct Shades {
    light: Paint,
    dark: Paint,
}

impl Shades {
    fn on(&self, square: Square) -> Paint {
        if square.is_dark() { self.dark } else { self.light }
    }
}

/// How a square is marked: by a sign on each side of its piece, and by its background.
struct Highlight {
    left: &'static str,
    right: &'static str,
    background: Paint,
}

pub fn glyph(piece: Piece) -> char {
    let (white, black) = match piece.role {
        Role::Pawn => ('♙', '♟'),
        Role::Knight => ('♘', '♞'),
        Role::Bishop => ('♗', '♝'),
        Role::Rook => ('♖', '♜'),
        Role::Queen => ('♕', '♛'),
        Role::King => ('♔', '♚'),
    };
    piece.color.fold_wb(white, black)
}

/// The room that the board and its labels take with squares of this size.
pub const fn size(square_size: Size) -> Size {
    Size::new(MARGIN + 8 * square_size.width, 8 * square_size.height + 1)
}

/// Draws the board at the top left of `area`, and returns what lies where.
pub fn draw(frame: &mut Frame<'_>, area: Rect, square_size: Size, state: &State, game: &GameView) -> Vec<(Rect, Spot)> {
    let Size { width, height } = square_size;
    let targets: Vec<Square> = state.selected_moves().into_iter().map(landing).collect();
    let mut spots = Vec::new();
    for square in Square::ALL {
        // This one's file is the column on the screen, and its rank is the row, counted from the top.
        let on_screen = state.bottom.fold_wb(square.flip_vertical(), square.flip_horizontal());
        let x = area.x + MARGIN + u16::from(on_screen.file()) * width;
        let y = area.y + u16::from(on_screen.rank()) * height;
        let square_area = Rect::new(x, y, width, height);
        let middle_row = y + height / 2;

        let is_target = targets.contains(&square);
        let Highlight { left, right, background } = highlight(state, game, square, is_target);
        let piece = game.board.position().board().piece_at(square);
        let line = Line::from(vec![left.into(), centre(piece, is_target), right.into()]);
        frame.render_widget(line.fg(WHITE).centered(), Rect::new(x, middle_row, width, 1));
        frame.buffer_mut().set_style(square_area, Style::new().bg(background));

        if on_screen.file() == File::A {
            let label = Line::from(square.rank().to_string()).centered();
            frame.render_widget(label, Rect::new(area.x, middle_row, MARGIN, 1));
        }
        if on_screen.rank() == Rank::Eighth {
            let label = Line::from(square.file().to_string()).centered();
            frame.render_widget(label, Rect::new(x, square_area.bottom(), width, 1));
        }
        spots.push((square_area, Spot::Square(square)));
    }
    if let Some(marked) = state.promotion {
        spots.extend(draw_promotions(frame, area, game.board.turn(), marked));
    }
    spots
}

/// A target is a square that the selected piece can move to.
fn highlight(state: &State, game: &GameView, square: Square, is_target: bool) -> Highlight {
    let position = game.board.position();
    let has_cursor = state.cursor == square;
    let is_playing = state.side().is_some() && game.ending.is_none();
    let is_in_check = position.is_check() && position.board().king_of(position.turn()) == Some(square);
    let is_in_last_move =
        game.moves.last().is_some_and(|(last, _)| last.from() == Some(square) || landing(*last) == square);

    if state.selected == Some(square) {
        Highlight { left: "(", right: ")", background: if has_cursor { CURSOR } else { SELECTED } }
    } else if has_cursor && is_playing {
        Highlight { left: "[", right: "]", background: if is_in_check { CHECK } else { CURSOR } }
    } else if is_in_check {
        Highlight { left: "!", right: "!", background: CHECK }
    } else if is_target {
        let is_capture = position.board().piece_at(square).is_some();
        Highlight { left: if is_capture { "×" } else { " " }, right: " ", background: TARGET.on(square) }
    } else if is_in_last_move {
        Highlight { left: "'", right: " ", background: LAST_MOVE.on(square) }
    } else {
        Highlight { left: " ", right: " ", background: PLAIN.on(square) }
    }
}

/// The character in the middle of a square.
fn centre(piece: Option<Piece>, is_target: bool) -> Span<'static> {
    let is_colourless = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    match piece {
        Some(piece) => {
            let style = Style::new().fg(piece.color.fold_wb(WHITE, BLACK)).bold();
            Span::styled(glyph(piece).to_string(), style)
        }
        None if is_target => "•".into(),
        None if is_colourless => "·".into(),
        None => " ".into(),
    }
}

/// Draws the choice of what a pawn becomes, over the middle of the board.
fn draw_promotions(frame: &mut Frame<'_>, board_area: Rect, color: Color, marked: usize) -> Vec<(Rect, Spot)> {
    let area = board_area.centered(Constraint::Length(16), Constraint::Length(6));
    let block = Block::bordered().title(" Promote to ");
    frame.render_widget(Clear, area);
    frame.render_widget(&block, area);

    let mut spots = Vec::new();
    for (index, (role, row_area)) in PROMOTIONS.into_iter().zip(block.inner(area).rows()).enumerate() {
        let choice = format!("{} {}", glyph(Piece { color, role }), role_name(role));
        let line = if index == marked {
            Line::from(format!(" > {choice}")).reversed()
        } else {
            Line::from(format!("   {choice}"))
        };
        frame.render_widget(line, row_area);
        spots.push((row_area, Spot::Promotion(role)));
    }
    spots
}
