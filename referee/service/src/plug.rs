//! All that the service knows of a game.

use std::ops::RangeInclusive;
use std::sync::Arc;

use contract_lang::analysis::{Options, Settings};
use ledger::{Charter, Entry, Log, NoGame};
use schemars::JsonSchema;
use serde::Serialize;

use crate::http::Routes;
use crate::logs::Referee;

/// Routes whose handlers can take the referee of the game `G` as axum's `State`.
pub type GameRoutes<G> = Routes<Arc<Referee<G>>>;

/// Joins a game to the service. The game itself, which decides verdicts, is a [`ledger::Game`]. A plug says only how
/// that is shown, so nothing here can change a log.
pub trait Plug: 'static {
    /// The game.
    type Game: ledger::Game + Send + Sync + 'static;
    /// The shape of a charter's `game`, for `/openapi.json`.
    type Options: JsonSchema;
    /// The shape of an entry's `ruling`, for `/openapi.json`.
    type Ruling: JsonSchema;
    /// What a list of logs says of a game.
    type Summary: Serialize + JsonSchema;
    /// What a log's status says of its game.
    type Status: Serialize + JsonSchema;
    /// What an audit's report says of a game.
    type Outcome: Serialize;

    /// Where `game` stands, in brief.
    fn summary(game: &Self::Game) -> Self::Summary;

    /// All that a player needs for the next move of `game`, which is played on `log`.
    fn status(game: &Self::Game, log: &Log<Self::Game>) -> Self::Status;

    /// Where `game` stands at the end of an audit.
    fn outcome(game: &Self::Game) -> Self::Outcome;

    /// The game's own routes, which are served beside the usual ones.
    fn routes() -> GameRoutes<Self::Game> {
        Routes::default()
    }

    /// Whether a log at `referee` calls for the log of `charter`. Anyone may create such a log, without the token.
    fn is_called_for(_referee: &Referee<Self::Game>, _charter: &Charter) -> bool {
        false
    }

    /// How an audit is to count `entry`, which `game` has just taken. By default any entry with a ruling is a move.
    fn tally(_game: &Self::Game, entry: &Entry) -> Tallied {
        Tallied { is_move: entry.ruling.is_some(), ..Tallied::default() }
    }

    /// `options`, with the kinds of commit and the named actions that matter in this game. With those, the review of a
    /// draft can say "every move" of a rule that never mentions moves.
    fn review_goals(options: Options) -> Settings {
        options.into()
    }
}

/// What one entry is to an audit's counts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tallied {
    /// Whether it plays a move, if it is an accepted commit.
    pub is_move: bool,
    /// Whether it takes moves back. Signing another move for the same ply is then no double signature.
    pub takes_back: bool,
    /// The move that its signers back, whether or not it was accepted.
    pub backs: Option<BackedMove>,
}

/// A move that some keys have signed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BackedMove {
    /// The ply that it is for.
    pub ply: u64,
    /// The move. Two moves are the same if their texts are.
    pub text: String,
    /// The plies for which moves can still be logged. The audit forgets all others, which keeps its memory flat.
    pub open_plies: RangeInclusive<u64>,
}

impl BackedMove {
    /// The move with these parts.
    pub fn new(ply: u64, text: &str, open_plies: RangeInclusive<u64>) -> Self {
        Self { ply, text: text.to_owned(), open_plies }
    }
}

/// The plug of a referee that keeps only stand-alone contracts.
impl Plug for NoGame {
    type Game = Self;
    type Options = ();
    type Ruling = ();
    type Summary = ();
    type Status = ();
    type Outcome = ();

    fn summary(_: &Self) {}

    fn status(_: &Self, _: &Log<Self>) {}

    fn outcome(_: &Self) {}
}
