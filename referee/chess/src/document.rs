//! A game as one small document for those who watch it, and as the text board.

use std::collections::BTreeMap;
use std::fmt;

use ledger::LogId;
use serde::Serialize;
use serde_json::{Value, json};
use shakmaty::san::SanPlus;
use shakmaty::{ByColor, Color, Move};
use wire::chess::{Dispute, Reason, Score};
use wording::printable;

use crate::board::{Board, numbered};
use crate::ending::Ending;
use crate::game::Game;
use crate::sides::{shown_names, side_name};

/// A watcher who is further behind than this many moves gets the older ones all at once.
const BACKLOG: usize = 16;

/// Where a game stands. It is displayed as the text board.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Document {
    /// The id of its log.
    #[schemars(with = "wire::schema::Hex32")]
    game: LogId,
    /// White's name.
    white: String,
    /// Black's name.
    black: String,
    /// The position.
    fen: String,
    /// The position before the last move.
    prev: Option<String>,
    /// The side to move, `w` or `b`, until the game ends.
    turn: Option<char>,
    /// The ply of the last move.
    ply: u64,
    /// The last move, in SAN.
    last: Option<String>,
    /// The moves in SAN, by ply.
    moves: BTreeMap<u64, String>,
    /// Who won.
    result: Option<Score>,
    /// Why the game ended.
    reason: Option<Reason>,
    /// The illegal tries that count against the side to move.
    dispute: Option<Dispute>,
    #[serde(skip)]
    start: Board,
    #[serde(skip)]
    played: Vec<(Move, SanPlus)>,
    #[serde(skip)]
    board: Board,
}

impl Document {
    /// The game after `moves` from `start`, with no ending and no dispute.
    fn after(game: LogId, names: ByColor<String>, start: &Board, moves: &[(Move, SanPlus)]) -> Self {
        let mut board = start.clone();
        let mut prev = None;
        let mut by_ply = BTreeMap::new();
        for (index, (played, san)) in moves.iter().enumerate() {
            if index + 1 == moves.len() {
                prev = Some(board.fen());
            }
            by_ply.insert(board.ply(), san.to_string());
            board.play(*played);
        }
        Self {
            game,
            white: names.white,
            black: names.black,
            fen: board.fen(),
            prev,
            turn: Some(board.turn().char()),
            ply: board.ply() - 1,
            last: by_ply.values().next_back().cloned(),
            moves: by_ply,
            result: None,
            reason: None,
            dispute: None,
            start: start.clone(),
            played: moves.into(),
            board,
        }
    }

    /// The game after `moves` from `start`, with its ending and its dispute, which do not follow from the moves.
    pub fn of(
        game: LogId,
        names: ByColor<String>,
        (start, moves): (&Board, &[(Move, SanPlus)]),
        ending: Option<Ending>,
        dispute: Option<Dispute>,
    ) -> Self {
        let mut document = Self::after(game, names, start, moves);
        document.dispute = dispute;
        if let Some(ending) = ending {
            document.turn = None;
            document.result = Some(ending.result);
            document.reason = Some(ending.reason);
        }
        document
    }

    /// The document of `log`, if it is a game.
    pub fn of_log(log: &ledger::Log<Game>) -> Option<Self> {
        let game = log.game()?;
        let names = shown_names(log.charter());
        Some(Self::of(log.id(), names, (game.start(), game.moves()), game.ending(), game.dispute()))
    }

    /// How many moves stand.
    pub fn moves_made(&self) -> usize {
        self.played.len()
    }

    /// What a watcher has missed who has seen `seen` moves: the game after each later move, ending with this document.
    pub fn since(self, seen: usize) -> Vec<Self> {
        let made = self.moves_made();
        let first_shown = seen.saturating_add(1).max(made.saturating_sub(BACKLOG));
        let mut missed = Vec::new();
        for moves in first_shown..made {
            let names = ByColor { white: self.white.clone(), black: self.black.clone() };
            missed.push(Self::after(self.game, names, &self.start, &self.played[..moves]));
        }
        missed.push(self);
        missed
    }

    /// The line under the text board.
    pub fn caption(&self) -> String {
        let mut parts = Vec::new();
        if let Some(san) = &self.last {
            parts.push(numbered(self.ply, san));
        }
        parts.push(match self.result.zip(self.reason) {
            Some((result, reason)) => Ending { result, reason }.to_string(),
            None => format!("{} to move", side_name(Color::from_white(self.turn == Some('w')))),
        });
        // Once the game is over, illegal tries matter only if they are what ended it.
        if let Some(dispute) = &self.dispute
            && matches!(self.reason, None | Some(Reason::Unfinished))
        {
            parts.push(format!("illegal try {}: {}", dispute.n, printable(&dispute.why)));
        }
        parts.join(" · ")
    }

    /// The document as it is served: `{"chess": …}`.
    pub fn to_json(&self) -> Value {
        json!({"chess": self})
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.board.diagram(), self.caption())
    }
}
