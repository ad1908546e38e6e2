//! How moves and declarations are written as commits.

use contract_lang::{Action, Change, Path, PathError, Type};
use serde_json::Value;
use shakmaty::Move;
use wording::{quoted, suggest};

use crate::board::{Board, uci};
use crate::objection::Objection;

/// The folder in which moves are posted.
const MOVES: &str = "/moves";
/// Where a move posts the ply that it is made for.
pub const PLY: &str = "/turn/ply.num";
/// Where a move posts the position that it is made for.
const FEN: &str = "/turn/fen.text";
/// Where a floating move posts how many takebacks have been accepted, once there has been one.
pub const TAKEBACKS: &str = "/turn/takebacks.num";

/// What a player can do besides moving. In a commit, each is a named action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Declaration {
    Resign,
    OfferDraw,
    AcceptDraw,
    ClaimDraw,
    OfferTakeback,
    AcceptTakeback,
}

impl Declaration {
    /// All of them.
    pub const ALL: [Self; 6] =
        [Self::Resign, Self::OfferDraw, Self::AcceptDraw, Self::ClaimDraw, Self::OfferTakeback, Self::AcceptTakeback];

    /// The one of this name, in any letter case.
    pub fn find(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(text.trim()))
    }

    /// Its name in a commit.
    pub fn name(self) -> &'static str {
        match self {
            Self::Resign => "RESIGN",
            Self::OfferDraw => "OFFER_DRAW",
            Self::AcceptDraw => "ACCEPT_DRAW",
            Self::ClaimDraw => "CLAIM_DRAW",
            Self::OfferTakeback => "OFFER_TAKEBACK",
            Self::AcceptTakeback => "ACCEPT_TAKEBACK",
        }
    }
}

impl Board {
    /// The actions of a commit that makes a legal move in this position.
    pub fn move_actions(&self, m: Move) -> Result<Vec<Action>, PathError> {
        self.with_turn(Action::post(format!("{MOVES}/{}.text", self.mover(m)), uci(m))?)
    }

    /// The actions of a commit that puts on record the `n`th try at this ply, which is not a legal move. No piece owns it,
    /// and the number in its path makes a try that is repeated count again.
    pub fn try_actions(&self, n: u64, text: &str) -> Result<Vec<Action>, PathError> {
        self.with_turn(Action::post(format!("{MOVES}/try_{n}.text"), format!("{text:.40}"))?)
    }

    /// The actions of a commit that makes a declaration in this position.
    pub fn declaration_actions(&self, declaration: Declaration) -> Result<Vec<Action>, PathError> {
        self.with_turn(Action::named(declaration.name()))
    }

    /// `action`, and the two posts that tie it to this position.
    fn with_turn(&self, action: Action) -> Result<Vec<Action>, PathError> {
        Ok(vec![action, Action::post(PLY, self.ply())?, Action::post(FEN, self.fen())?])
    }

    /// Checks that `change` was made for this very position.
    pub(crate) fn check_turn(&self, change: &Change) -> Result<(), Objection> {
        let ply = self.ply();
        if change.posted(PLY).is_none_or(|posted| *posted != ply) {
            return Err(Objection::new(format!("the commit must post {ply} at {PLY}, the ply that comes next")));
        }
        let fen = self.fen();
        if change.posted(FEN).is_none_or(|posted| *posted != fen) {
            return Err(Objection::new(format!("the commit must post \"{fen}\" at {FEN}, the position as it stands")));
        }
        Ok(())
    }
}

/// What a commit asks of the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent<'a> {
    /// A move, which may not be legal.
    Move {
        /// The agent that claims it.
        agent: &'a str,
        /// The move as it was posted.
        text: &'a str,
    },
    /// A named action.
    Declare(Declaration),
}

/// Whether `change` posts under `/moves`, however badly.
pub(crate) fn is_move(change: &Change) -> bool {
    change.posts().any(|(path, _)| path.is_under(MOVES))
}

/// A hash of the posts under `/moves`, which tells one illegal move from another.
pub(crate) fn fingerprint(change: &Change) -> String {
    let mut posts: Vec<String> = change
        .posts()
        .filter(|(path, _)| path.is_under(MOVES))
        .map(|(path, value)| format!("{path} {value}\n"))
        .collect();
    posts.sort();
    blake3::hash(posts.concat().as_bytes()).to_hex().to_string()
}

impl<'a> Intent<'a> {
    /// What `change` asks of the game, if anything; or why no game could do it.
    pub fn of(change: &'a Change) -> Result<Option<Self>, String> {
        Self::read(change).map_err(|objection| objection.to_string())
    }

    /// The same as [`Self::of`], with the cause of an error apart from its advice.
    pub(crate) fn read(change: &'a Change) -> Result<Option<Self>, Objection> {
        let posted_moves = change.posts().filter(|(path, _)| path.is_under(MOVES));
        let moves = posted_moves.map(|(path, value)| Self::of_post(path, value));
        let mut intents = moves.chain(change.named().map(Self::of_named_action));
        let Some(first) = intents.next() else { return Ok(None) };
        if intents.next().is_some() {
            let cause = "a commit holds one move or one named action at most";
            return Err(Objection::with_advice(cause, "send them one by one"));
        }
        first.map(Some)
    }

    fn of_post(path: &'a Path, value: &'a Value) -> Result<Self, Objection> {
        let is_directly_in_moves = path.as_str().matches('/').count() == 2;
        match value.as_str() {
            Some(text) if path.kind() == Type::Text && is_directly_in_moves => {
                Ok(Self::Move { agent: path.stem(), text })
            }
            _ => {
                let cause = format!("a move is posted at {MOVES}/<agent>.text, not at {path}");
                Err(Objection::with_advice(cause, "remarks go under /notes"))
            }
        }
    }

    fn of_named_action(name: &str) -> Result<Self, Objection> {
        match Declaration::ALL.into_iter().find(|declaration| declaration.name() == name) {
            Some(declaration) => Ok(Self::Declare(declaration)),
            None => {
                let advice = suggest(name, Declaration::ALL.map(Declaration::name));
                Err(Objection::with_advice(format!("a game has no action {}", quoted(name)), advice))
            }
        }
    }
}
