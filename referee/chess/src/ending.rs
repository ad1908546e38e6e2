//! How games end.

use std::fmt;

use serde::{Deserialize, Serialize};
use shakmaty::{Color, Position};
use wire::chess::{Reason, Score};

use crate::board::Board;

/// The lead, in centipawns, that wins an adjudicated game.
const WINNING_LEAD: i32 = 300;

/// The end of a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    /// Who won.
    pub result: Score,
    /// Why.
    pub reason: Reason,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.result, self.reason)
    }
}

impl Ending {
    pub(crate) fn loss(loser: Color, reason: Reason) -> Self {
        Self { result: loser.fold_wb(Score::BlackWins, Score::WhiteWins), reason }
    }

    pub(crate) fn draw(reason: Reason) -> Self {
        Self { result: Score::Draw, reason }
    }

    /// The ending that `board` has without a claim. Where several apply, the first here counts.
    pub fn automatic(board: &Board) -> Option<Self> {
        let position = board.position();
        if position.legal_moves().is_empty() {
            Some(if position.is_check() {
                Self::loss(board.turn(), Reason::Checkmate)
            } else {
                Self::draw(Reason::Stalemate)
            })
        } else if position.is_insufficient_material() {
            Some(Self::draw(Reason::InsufficientMaterial))
        } else if board.repetitions() >= 5 {
            Some(Self::draw(Reason::Fivefold))
        } else if position.halfmoves() >= 2 * 75 {
            Some(Self::draw(Reason::SeventyfiveMoves))
        } else {
            None
        }
    }

    /// The draw that the side to move may claim.
    pub fn claimable(board: &Board) -> Option<Self> {
        if board.repetitions() >= 3 {
            Some(Self::draw(Reason::Threefold))
        } else if board.position().halfmoves() >= 2 * 50 {
            Some(Self::draw(Reason::FiftyMoves))
        } else {
            None
        }
    }

    /// The ending of a game that has reached its last ply. It is decided by material.
    pub(crate) fn adjudicated(board: &Board) -> Self {
        match board.balance() {
            lead if lead >= WINNING_LEAD => Self::loss(Color::Black, Reason::Adjudication),
            lead if lead <= -WINNING_LEAD => Self::loss(Color::White, Reason::Adjudication),
            _ => Self::draw(Reason::Adjudication),
        }
    }
}
