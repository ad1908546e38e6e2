//! A game as one small document, the merge patches between two of them, and the text board.

use std::collections::BTreeMap;
use std::fmt;

use ledger::LogId;
use serde::Serialize;
use serde_json::{Map, Value, json};
use shakmaty::san::SanPlus;
use shakmaty::{ByColor, Color, Move};
use wording::printable;

use super::{Board, Dispute, Ending, Reason, Score, numbered, side_name};

/// A watcher who is further behind than this many moves gets the older ones in one step.
const BACKLOG: usize = 16;

/// Where a game stands. It is displayed as the text board.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Document {
    #[schemars(with = "wire::schema::Hex32")]
    game: LogId,
    white: String,
    black: String,
    fen: String,
    /// The position before the last move.
    prev: Option<String>,
    turn: Option<char>,
    ply: u64,
    last: Option<String>,
    moves: BTreeMap<u64, String>,
    result: Option<Score>,
    reason: Option<Reason>,
    dispute: Option<Dispute>,
    #[serde(skip)]
    start: Board,
    #[serde(skip)]
    played: Vec<(Move, SanPlus)>,
    #[serde(skip)]
    board: Board,
}

impl Document {
    fn after(game: LogId, names: ByColor<String>, start: &Board, moves: &[(Move, SanPlus)]) -> Self {
        let (mut board, mut prev, mut listed) = (start.clone(), None, BTreeMap::new());
        for (place, (m, san)) in moves.iter().enumerate() {
            prev = (place + 1 == moves.len()).then(|| board.fen());
            listed.insert(board.ply(), san.to_string());
            board.play(*m);
        }
        Self {
            game,
            white: names.white,
            black: names.black,
            fen: board.fen(),
            prev,
            turn: Some(board.turn().char()),
            ply: board.ply() - 1,
            last: listed.values().next_back().cloned(),
            moves: listed,
            result: None,
            reason: None,
            dispute: None,
            start: start.clone(),
            played: moves.into(),
            board,
        }
    }

    /// The game after `moves` from `start`, with what does not follow from those.
    pub fn of(
        game: LogId,
        names: ByColor<String>,
        (start, moves): (&Board, &[(Move, SanPlus)]),
        ending: Option<Ending>,
        dispute: Option<Dispute>,
    ) -> Self {
        let (played, (result, reason)) =
            (Self::after(game, names, start, moves), ending.map(|ending| (ending.result, ending.reason)).unzip());
        Self { turn: played.turn.filter(|_| ending.is_none()), result, reason, dispute, ..played }
    }

    /// The document of `log`, if it is a game.
    pub fn of_log(log: &ledger::Log<super::Game>) -> Option<Self> {
        let game = log.game()?;
        let name_of = |side| log.charter().shown_name(side_name(side)).unwrap_or(side_name(side)).to_owned();
        let names = ByColor::new_with(name_of);
        Some(Self::of(log.id(), names, (game.start(), game.moves()), game.ending(), game.dispute()))
    }

    /// The moves that stand.
    pub fn moves_made(&self) -> usize {
        self.played.len()
    }

    /// What a watcher has missed who has seen so many moves: the game after each later one, ending with this.
    pub fn since(self, seen: usize) -> Vec<Self> {
        let (made, names) = (self.moves_made(), ByColor { white: self.white.clone(), black: self.black.clone() });
        let earlier = seen.saturating_add(1).max(made.saturating_sub(BACKLOG))..made;
        let earlier: Vec<_> =
            earlier.map(|made| Self::after(self.game, names.clone(), &self.start, &self.played[..made])).collect();
        earlier.into_iter().chain([self]).collect()
    }

    /// The line under the text board.
    pub fn caption(&self) -> String {
        let last = self.last.as_ref().map(|san| numbered(self.ply, san));
        let dispute = self.dispute.as_ref().filter(|_| self.reason.is_none_or(|reason| reason == Reason::Unfinished));
        let dispute = dispute.map(|Dispute { why, n, .. }| format!("illegal try {n}: {}", printable(why)));
        let next = match self.result.zip(self.reason) {
            Some((result, reason)) => Ending { result, reason }.to_string(),
            None => format!("{} to move", side_name(Color::from_white(self.turn == Some('w')))),
        };
        last.into_iter().chain([next]).chain(dispute).collect::<Vec<_>>().join(" · ")
    }

    /// As it is served: `{"chess": …}`.
    pub fn to_json(&self) -> Value {
        json!({"chess": self})
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.board.diagram(), self.caption())
    }
}

/// The RFC 7386 merge patch that turns `from` into `to`, or `None` if they are the same. It has no way to keep a null, so
/// a member that becomes null is removed.
pub fn merge_patch(from: &Value, to: &Value) -> Option<Value> {
    let (Value::Object(old), Value::Object(new)) = (from, to) else { return (from != to).then(|| to.clone()) };
    let changed =
        old.keys().chain(new.keys()).filter_map(|name| Some((name.clone(), merge_patch(&from[name], &to[name])?)));
    Some(changed.collect::<Map<_, _>>()).filter(|patch| !patch.is_empty()).map(Value::Object)
}
