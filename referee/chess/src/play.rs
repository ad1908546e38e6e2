//! What one entry of a log does to a game.

use shakmaty::san::SanPlus;
use shakmaty::{Color, Move};
use wire::chess::Ruling;

use crate::board::{Board, uci};
use crate::ending::Ending;

/// What one entry does to a game. It has been judged, and not yet applied.
pub struct Play {
    pub(crate) event: Event,
    /// How the game ends with it, if it does.
    pub(crate) ending: Option<Ending>,
}

/// Something that happens in a game.
pub(crate) enum Event {
    Move {
        played: Move,
        san: SanPlus,
        after: Box<Board>,
    },
    Takeback {
        /// How many moves still stand.
        kept: usize,
        after: Box<Board>,
    },
    OfferDraw(Color),
    OfferTakeback(Color),
    /// An illegal move, in a game that counts those.
    IllegalTry {
        /// Tells this try from others, so that none counts twice.
        fingerprint: String,
        cause: String,
    },
    /// The game ends, and nothing else happens.
    End,
}

impl Play {
    /// The play of an event after which the game goes on.
    pub(crate) fn continuing(event: Event) -> Self {
        Self { event, ending: None }
    }

    /// The play that only ends the game.
    pub(crate) fn ending(ending: Ending) -> Self {
        Self { event: Event::End, ending: Some(ending) }
    }

    /// What its entry records of it. A play that changes neither the board nor the result has no ruling.
    pub(crate) fn ruling(&self) -> Option<Ruling> {
        let mut ruling = match &self.event {
            Event::Move { played, san, after } => {
                Ruling { uci: Some(uci(*played)), san: Some(san.to_string()), ..ruling_of_board(after) }
            }
            Event::Takeback { after, .. } => ruling_of_board(after),
            _ if self.ending.is_some() => Ruling::default(),
            _ => return None,
        };
        if let Some(ending) = self.ending {
            ruling.result = Some(ending.result.to_string());
            ruling.reason = Some(ending.reason.to_string());
        }
        Some(ruling)
    }
}

/// The ruling that says only where the board now stands.
fn ruling_of_board(board: &Board) -> Ruling {
    Ruling { ply: Some(board.ply() - 1), fen: Some(board.fen()), ..Ruling::default() }
}
