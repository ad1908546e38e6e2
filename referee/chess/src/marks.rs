//! The legal moves, each marked with what the other side can do to the piece where it lands.

use std::fmt;

use shakmaty::san::SanPlus;
use shakmaty::{Chess, Move, Position, Role, Square};

use crate::board::{Board, en_passant_victim};

/// What the marks mean, for a prompt.
pub const LEGEND: &str = "● the piece cannot be taken there; ◐ it can be, and you can take back; ○ it can be, and you \
                          cannot take back. A capture names its victim, like exd5(p).";

/// How safe a piece is where a move puts it. Only legal replies count, so a pinned piece neither takes nor takes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// No reply takes it.
    Safe,
    /// Whichever way it is taken, the taker can be taken.
    Defended,
    /// Some reply takes it, and cannot be answered on that square.
    Hanging,
}

/// A legal move with its mark. It is shown like `◐ exd5(p)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marked {
    /// The move.
    pub san: SanPlus,
    /// What it takes.
    pub victim: Option<Role>,
    /// What can become of the piece.
    pub mark: Mark,
}

impl fmt::Display for Marked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.mark {
            Mark::Safe => '●',
            Mark::Defended => '◐',
            Mark::Hanging => '○',
        };
        write!(f, "{sign} {}", self.san)?;
        if let Some(victim) = self.victim {
            write!(f, "({})", victim.char())?;
        }
        Ok(())
    }
}

fn after(position: &Chess, m: Move) -> Chess {
    let mut after = position.clone();
    after.play_unchecked(m);
    after
}

/// The legal moves that take the piece on `square`.
fn captures(position: &Chess, square: Square) -> impl Iterator<Item = Move> {
    position.legal_moves().into_iter().filter(move |m| match *m {
        Move::EnPassant { from, to } => en_passant_victim(from, to) == square,
        _ => m.is_capture() && m.to() == square,
    })
}

/// How safe the piece is after the legal move `m`.
fn mark_of(position: &Chess, m: Move) -> Mark {
    let moved = after(position, m);
    let mut mark = Mark::Safe;
    for reply in captures(&moved, m.to()) {
        let can_take_back = captures(&after(&moved, reply), reply.to()).next().is_some();
        if !can_take_back {
            return Mark::Hanging;
        }
        mark = Mark::Defended;
    }
    mark
}

impl Board {
    /// Every legal move, with its mark. Castling is marked for the king, so it is always safe.
    pub fn marked_moves(&self) -> Vec<Marked> {
        let marked = |m: Move| Marked { san: self.san(m), victim: m.capture(), mark: mark_of(self.position(), m) };
        self.position().legal_moves().into_iter().map(marked).collect()
    }

    /// The move that somebody means who was shown [`Self::marked_list`]: by its number there, or by its name.
    pub fn find_listed(&self, text: &str) -> Option<Move> {
        match text.trim().trim_end_matches('.').parse::<usize>() {
            Ok(number) => self.position().legal_moves().get(number.checked_sub(1)?).copied(),
            Err(_) => self.find_move(text),
        }
    }

    /// The marked moves as numbered lines.
    pub fn marked_list(&self) -> String {
        (1..).zip(self.marked_moves()).map(|(number, marked)| format!("{number}. {marked}\n")).collect()
    }
}
