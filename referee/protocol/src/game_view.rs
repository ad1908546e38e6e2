//! A game as its players see it at one moment.

use chess::{Board, Declaration, Dispute, Document, Ending, Options, side_name};
use ledger::store::StoreError;
use ledger::{LogId, PublicKey, Rejection, Sequencer};
use serde::Deserialize;
use serde_json::json;
use shakmaty::san::SanPlus;
use shakmaty::{ByColor, Color, Move};
use wire::chess::{FullStatus, GameStatus};
use wire::{Contract, ContractReading, Status};

/// A game as its players see it at one moment.
#[derive(Clone)]
pub struct GameView {
    /// Its log.
    pub log: LogId,
    /// The number of entries that the log had when it was read.
    pub size: u64,
    /// What its charter asked for.
    pub options: Options,
    /// The board that it began on.
    pub start: Board,
    /// The board now.
    pub board: Board,
    /// The moves that stand, which are those that have not been taken back.
    pub moves: Vec<(Move, SanPlus)>,
    /// How it ended, if it has.
    pub ending: Option<Ending>,
    /// Whose offer of a draw stands.
    pub draw_offers: ByColor<bool>,
    /// Whose offer of a takeback stands.
    pub takeback_offers: ByColor<bool>,
    /// The illegal tries that count against the side to move.
    pub dispute: Option<Dispute>,
    /// The contract of each side.
    pub sides: ByColor<Contract>,
    /// What the charter calls each side.
    pub names: ByColor<String>,
}

/// Where a move's note is posted.
pub(crate) fn note_path(ply: u64) -> String {
    format!("/notes/ply{ply}.text")
}

/// Where the note of a named action is posted.
pub(crate) fn declaration_note_path(declaration: Declaration) -> String {
    format!("/notes/{}.text", declaration.name())
}

/// The side that moves at `ply`. A ply is one side's move, and White's first is ply 1.
pub(crate) fn side_at(ply: u64) -> Color {
    Color::from_white(ply % 2 == 1)
}

/// The error for a document that makes no sense.
pub(crate) fn bad_answer(why: impl std::fmt::Display) -> Rejection {
    Rejection::malformed("the referee's answer", why)
}

/// A game as it was at one moment, whose proposals have yet to be judged.
pub(crate) struct GameReading {
    without_proposals: GameView,
    sides: ByColor<ContractReading>,
}

impl GameReading {
    /// Takes what is needed from a log that is open in this process. It is `None` if the log is not a game.
    pub fn begin<E>(sequencer: &Sequencer<chess::Game>) -> Result<Option<Self>, E>
    where
        E: From<Rejection> + From<StoreError>,
    {
        let log = sequencer.log();
        let Some(game) = log.game() else { return Ok(None) };
        let contract_of = |side| log.account(side_name(side)).map(Contract::without_proposals);
        let reading_of = |side| ContractReading::begin::<_, E>(sequencer, side_name(side));
        let without_proposals = GameView {
            log: log.id(),
            size: log.size(),
            options: game.options().clone(),
            start: game.start().clone(),
            board: game.board().clone(),
            moves: game.moves().to_vec(),
            ending: game.ending(),
            draw_offers: game.draw_offers(),
            takeback_offers: game.takeback_offers(),
            dispute: game.dispute(),
            sides: ByColor { white: contract_of(Color::White)?, black: contract_of(Color::Black)? },
            names: chess::shown_names(log.charter()),
        };
        let sides = ByColor { white: reading_of(Color::White)?, black: reading_of(Color::Black)? };
        Ok(Some(Self { without_proposals, sides }))
    }

    pub fn finish(self) -> GameView {
        GameView { sides: self.sides.map(ContractReading::finish), ..self.without_proposals }
    }
}

impl GameView {
    /// The view that a remote referee's documents give. `game` is the one in `status`. The moves are replayed, since
    /// a position alone does not say which piece is which, or what has been repeated.
    pub(crate) fn from_documents(
        log: LogId,
        status: &Status<FullStatus>,
        game: &FullStatus,
        sides: ByColor<Contract>,
    ) -> Result<Self, Rejection> {
        let options = Options::deserialize(&game.play.options).map_err(bad_answer)?;
        let start = options.start()?;
        let mut board = start.clone();
        let mut moves = Vec::new();
        for text in &game.play.moves {
            let (legal, san) = read_san(&board, text).ok_or_else(|| bad_answer("it has a move that is not legal"))?;
            moves.push((legal, san));
            board.play(legal);
        }
        Ok(Self {
            log,
            size: status.size,
            options,
            start,
            board,
            moves,
            ending: ending_of(&game.play),
            draw_offers: sides_among(&game.play.draw_offers),
            takeback_offers: sides_among(&game.play.takeback_offers),
            dispute: game.dispute.clone(),
            sides,
            names: ByColor::new_with(|side| shown_name(status, side)),
        })
    }

    /// Whether the game goes on, and `side` is to move.
    pub fn is_turn_of(&self, side: Color) -> bool {
        self.ending.is_none() && self.board.turn() == side
    }

    /// The side that has one of `keys`; White if both do.
    pub fn side_of(&self, keys: &[PublicKey]) -> Option<Color> {
        Color::ALL.into_iter().find(|side| self.sides[*side].holds(keys))
    }

    /// Whether `side` has made its first commit, which posts its keys and its rules.
    pub(crate) fn is_founded(&self, side: Color) -> bool {
        self.sides[side].head.is_some()
    }

    /// The moves that stand, each with its ply.
    pub fn plies(&self) -> impl DoubleEndedIterator<Item = (u64, Move, SanPlus)> {
        self.moves.iter().enumerate().map(|(index, (played, san))| (self.start.ply() + index as u64, *played, *san))
    }

    /// What was said with the move of `ply`.
    pub fn note(&self, ply: u64) -> Option<&str> {
        self.sides[side_at(ply)].state.get(&note_path(ply))?.as_str()
    }

    /// The small document that watchers are sent.
    pub fn document(&self) -> Document {
        Document::of(self.log, self.names.clone(), (&self.start, &self.moves), self.ending, self.dispute.clone())
    }

    /// How `side` asks for a draw now: by taking the other's offer, by a claim, or else by an offer.
    pub fn draw_action(&self, side: Color) -> Declaration {
        if self.draw_offers[!side] {
            Declaration::AcceptDraw
        } else if self.is_turn_of(side) && Ending::claimable(&self.board).is_some() {
            Declaration::ClaimDraw
        } else {
            Declaration::OfferDraw
        }
    }

    /// What an engine does without a search: it grants every takeback, and takes a draw when it is behind in material.
    pub fn reflex(&self, side: Color) -> Option<Declaration> {
        if self.ending.is_some() {
            return None;
        }
        if self.takeback_offers[!side] {
            return Some(Declaration::AcceptTakeback);
        }
        let lead = self.board.balance() * side.fold_wb(1, -1);
        let draw = self.draw_action(side);
        if lead < 0 && draw != Declaration::OfferDraw { Some(draw) } else { None }
    }
}

/// The legal move that `text` spells in standard algebraic notation (SAN).
fn read_san(board: &Board, text: &str) -> Option<(Move, SanPlus)> {
    let written: SanPlus = text.parse().ok()?;
    let legal = written.san.to_move(board.position()).ok()?;
    Some((legal, written))
}

/// A status has the ending as plain text. While the game goes on, that text is no score and no reason.
fn ending_of(game: &GameStatus) -> Option<Ending> {
    let result = serde_json::from_value(json!(game.result)).ok()?;
    let reason = serde_json::from_value(json!(game.reason)).ok()?;
    Some(Ending { result, reason })
}

/// For each side, whether `names` has its name.
fn sides_among(names: &[String]) -> ByColor<bool> {
    ByColor::new_with(|side| names.iter().any(|name| name == side_name(side)))
}

fn shown_name(status: &Status<FullStatus>, side: Color) -> String {
    let listed = status.contracts.get(side_name(side));
    let given = listed.and_then(|contract| contract.name.as_deref());
    given.unwrap_or(side_name(side)).to_owned()
}
