//! The game that a log's accepted commits add up to.

mod judging;

use std::collections::BTreeSet;

use contract_lang::{Action, PathError};
use ledger::Rejection;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use shakmaty::san::SanPlus;
use shakmaty::{ByColor, Color, Move};
use wire::chess::Dispute;

use crate::board::{Board, uci};
use crate::ending::Ending;
use crate::intent::TAKEBACKS;
use crate::options::{Options, Penalties};
use crate::play::{Event, Play};
use crate::sides::side_name;

/// A game of chess.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Saved", try_from = "Saved")]
pub struct Game {
    start: Board,
    board: Board,
    moves: Vec<(Move, SanPlus)>,
    standing: Standing,
}

/// The part of a game that does not follow from its moves. Snapshots on disk hold these fields by name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Standing {
    options: Options,
    #[serde(default)]
    penalties: Penalties,
    /// Whether White's offer stands, and whether Black's does.
    draw_offers: [bool; 2],
    takeback_offers: [bool; 2],
    /// How many takebacks have been accepted.
    #[serde(default)]
    takebacks: u64,
    last_move_time: u64,
    /// The fingerprints of the illegal moves that count at this ply.
    illegal: BTreeSet<String>,
    /// What was wrong with the last of them.
    last_foul: String,
    ending: Option<Ending>,
}

/// The place of a side in the offers of a [`Standing`].
fn index_of(side: Color) -> usize {
    side.fold_wb(0, 1)
}

impl Game {
    /// A game that has not begun.
    pub fn new(options: Options) -> Result<Self, Rejection> {
        let start = options.start()?;
        Ok(Self {
            board: start.clone(),
            start,
            moves: Vec::new(),
            standing: Standing { options, ..Standing::default() },
        })
    }

    /// What its charter asked for.
    pub fn options(&self) -> &Options {
        &self.standing.options
    }

    /// Who wins when one of its limits ends it.
    pub fn penalties(&self) -> Penalties {
        self.standing.penalties
    }

    /// The board that it began on.
    pub fn start(&self) -> &Board {
        &self.start
    }

    /// The board now.
    pub fn board(&self) -> &Board {
        &self.board
    }

    /// The moves that have not been taken back, each with its SAN.
    pub fn moves(&self) -> &[(Move, SanPlus)] {
        &self.moves
    }

    /// How it ended, if it has.
    pub fn ending(&self) -> Option<Ending> {
        self.standing.ending
    }

    /// The result as PGN writes it: `*` until the end.
    pub fn result(&self) -> String {
        match self.ending() {
            Some(ending) => ending.result.to_string(),
            None => "*".into(),
        }
    }

    /// Which sides have an offer of a draw standing.
    pub fn draw_offers(&self) -> ByColor<bool> {
        ByColor::new_with(|side| self.standing.draw_offers[index_of(side)])
    }

    /// Which sides have an offer of a takeback standing.
    pub fn takeback_offers(&self) -> ByColor<bool> {
        ByColor::new_with(|side| self.standing.takeback_offers[index_of(side)])
    }

    /// How many takebacks have been accepted.
    pub fn takebacks(&self) -> u64 {
        self.standing.takebacks
    }

    /// The actions of a floating commit that makes a legal move now.
    pub fn floating_move_actions(&self, played: Move) -> Result<Vec<Action>, PathError> {
        let mut actions = self.board.move_actions(played)?;
        if self.takebacks() > 0 {
            actions.push(Action::post(TAKEBACKS, self.takebacks())?);
        }
        Ok(actions)
    }

    /// The illegal tries that count against the side to move.
    pub fn dispute(&self) -> Option<Dispute> {
        let tries = self.standing.illegal.len() as u64;
        if tries == 0 {
            return None;
        }
        Some(Dispute { ply: self.board.ply(), why: self.standing.last_foul.clone(), n: tries })
    }

    /// Where it stands, in brief.
    pub fn summary(&self) -> wire::chess::Position {
        wire::chess::Position {
            fen: self.board.fen(),
            ply: self.board.ply(),
            turn: side_name(self.board.turn()).to_owned(),
            result: self.result(),
            reason: self.ending().map(|ending| ending.reason),
        }
    }

    /// The members of [`Self::summary`], for a problem document.
    pub fn position(&self) -> Map<String, Value> {
        let Value::Object(members) = json!(self.summary()) else { return Map::new() };
        members
    }

    /// Does what `play` says. `time` is that of its entry.
    fn carry_out(&mut self, play: Play, time: u64) {
        self.standing.ending = play.ending;
        match play.event {
            Event::Move { played, san, after } => {
                // To move is to decline the other side's offer of a draw.
                self.standing.draw_offers[index_of(after.turn())] = false;
                self.standing.last_move_time = time;
                self.moves.push((played, san));
                self.change_board(*after);
            }
            Event::Takeback { kept, after } => {
                self.moves.truncate(kept);
                self.standing.takebacks += 1;
                self.change_board(*after);
            }
            Event::OfferDraw(side) => self.standing.draw_offers[index_of(side)] = true,
            Event::OfferTakeback(side) => self.standing.takeback_offers[index_of(side)] = true,
            Event::IllegalTry { fingerprint, cause } => {
                self.standing.illegal.insert(fingerprint);
                self.standing.last_foul = cause;
            }
            Event::End => {}
        }
    }

    /// Offers of a takeback and illegal tries belong to one position, so they lapse when the board changes.
    fn change_board(&mut self, board: Board) {
        self.board = board;
        self.standing.takeback_offers = [false; 2];
        self.standing.illegal.clear();
    }
}

/// A game in a snapshot. Its boards are left out, and made again by replaying the moves.
#[derive(Serialize, Deserialize)]
struct Saved {
    /// The moves, in UCI.
    moves: Vec<String>,
    standing: Standing,
}

impl From<Game> for Saved {
    fn from(game: Game) -> Self {
        let moves = game.moves.iter().map(|(played, _)| uci(*played)).collect();
        Self { moves, standing: game.standing }
    }
}

impl TryFrom<Saved> for Game {
    type Error = String;

    fn try_from(Saved { moves, standing }: Saved) -> Result<Self, String> {
        let mut game = Self::new(standing.options.clone()).map_err(|error| error.to_string())?;
        for text in moves {
            let played = game.board.legal_move(&text).ok_or("a saved move is not legal")?;
            game.moves.push((played, game.board.san(played)));
            game.board.play(played);
        }
        Ok(Self { standing, ..game })
    }
}
