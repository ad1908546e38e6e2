//! One reading of a game, and the commits that a player can draft from it.

use contract_lang::{Action, PathError};
use ledger::{Commit, LogId, PublicKey, Rejection};
use serde::Deserialize;
use shakmaty::san::SanPlus;
use shakmaty::{ByColor, Color, Move};

use super::Reader;
use super::documents::{Contract, Status, parsed};
use chess::{Board, Declaration, Dispute, Document, Ending, Options, side_name};

/// A log that grows without pause is not read more often than this.
const READINGS: usize = 4;

#[derive(Deserialize)]
struct Standing {
    moves: Vec<String>,
    options: Options,
    draw_offers: Vec<String>,
    takeback_offers: Vec<String>,
    dispute: Option<Dispute>,
}

/// A game as its players see it.
#[derive(Clone)]
pub struct Game {
    /// Its log.
    pub log: LogId,
    /// The entries that had been made when it was read.
    pub size: u64,
    /// What its charter asked for.
    pub options: Options,
    /// The board that it began on.
    pub start: Board,
    /// The board now.
    pub board: Board,
    /// The moves that stand.
    pub moves: Vec<(Move, SanPlus)>,
    /// How it ended, if it has.
    pub ending: Option<Ending>,
    /// Whose offer of a draw stands.
    pub draw_offers: ByColor<bool>,
    /// Whose offer of a takeback stands.
    pub takeback_offers: ByColor<bool>,
    /// The illegal tries that count against the side to move.
    pub dispute: Option<Dispute>,
    /// The two contracts.
    pub sides: ByColor<Contract>,
    /// What the charter calls them.
    pub names: ByColor<String>,
}

/// Where a move's note is posted.
pub(super) fn note_path(ply: u64) -> String {
    format!("/notes/ply{ply}.text")
}

impl Game {
    /// Reads a game; `None` if there is no such log, or it is not a game.
    ///
    /// The status is read before the contracts, so a wait on its size misses nothing. A reading that the log outgrew
    /// meanwhile is taken again, since a commit drafted from it could join a new head to an old position, and count as an
    /// illegal try.
    pub fn read<R: Reader>(reader: &R, log: LogId) -> Result<Option<Self>, R::Error> {
        let mut status = reader.status(log)?;
        for left in (0..READINGS).rev() {
            let Some(Status { size, mut contracts, game: Some(game) }) = status.map(parsed).transpose()? else { break };
            let sides: ByColor<Contract> = ByColor {
                white: parsed(reader.contract(log, "white")?)?,
                black: parsed(reader.contract(log, "black")?)?,
            };
            let listed = ByColor::new_with(|side| contracts.remove(side_name(side)).unwrap_or_default());
            if left > 0 && Color::ALL.iter().any(|side| listed[*side].head != sides[*side].head) {
                status = reader.status(log)?;
                continue;
            }
            let names = ByColor::new_with(|side| listed[side].name.clone().unwrap_or_else(|| side_name(side).into()));
            return Ok(Some(Self::new(log, size, game, sides, names)?));
        }
        Ok(None)
    }

    fn new(
        log: LogId,
        size: u64,
        game: serde_json::Value,
        sides: ByColor<Contract>,
        names: ByColor<String>,
    ) -> Result<Self, Rejection> {
        let (ending, Standing { moves: sans, options, draw_offers, takeback_offers, dispute }) =
            (parsed(game.clone()).ok(), parsed(game)?);
        let start = options.start()?;
        let (mut board, mut moves) = (start.clone(), Vec::new());
        for san in sans {
            let legal =
                san.parse::<SanPlus>().ok().and_then(|san| Some((san.san.to_move(board.position()).ok()?, san)));
            let (m, san) =
                legal.ok_or_else(|| Rejection::malformed("the referee's answer", "it has a move that is not legal"))?;
            moves.push((m, san));
            board.play(m);
        }
        let [draw_offers, takeback_offers] = [draw_offers, takeback_offers]
            .map(|offers| ByColor::new_with(|side| offers.iter().any(|name| name == side_name(side))));
        Ok(Self {
            log,
            size,
            options,
            start,
            board,
            moves,
            ending,
            draw_offers,
            takeback_offers,
            dispute,
            sides,
            names,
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

    /// The moves that stand, each with its ply.
    pub fn plies(&self) -> impl DoubleEndedIterator<Item = (u64, Move, SanPlus)> {
        self.moves.iter().enumerate().map(|(place, (m, san))| (self.start.ply() + place as u64, *m, *san))
    }

    /// What was said with the move of `ply`.
    pub fn note(&self, ply: u64) -> Option<&str> {
        self.sides[Color::from_white(ply % 2 == 1)].state.get(&note_path(ply))?.as_str()
    }

    /// Its document.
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
        let (behind, draw) = (self.board.balance() * side.fold_wb(1, -1) < 0, self.draw_action(side));
        match self.ending {
            None if self.takeback_offers[!side] => Some(Declaration::AcceptTakeback),
            None if behind && draw != Declaration::OfferDraw => Some(draw),
            _ => None,
        }
    }

    pub(super) fn draft(&self, side: Color, actions: Result<Vec<Action>, PathError>) -> Result<Commit, Rejection> {
        let actions = actions.map_err(|error| Rejection::malformed("the commit", error))?;
        Commit::new(self.log, side_name(side), self.sides[side].head, actions)
    }

    /// The commit of a legal move. It removes the note of any move that was taken back from this ply.
    pub fn draft_move(&self, m: Move, note: Option<&str>) -> Result<Commit, Rejection> {
        let path = note_path(self.board.ply());
        let note = match note {
            Some(note) => Some(Action::post(path, note)),
            None => self.note(self.board.ply()).map(|_| Action::delete(path)),
        };
        self.draft(self.board.turn(), with(self.board.move_actions(m), note))
    }

    /// The commit of a named action.
    pub fn draft_declaration(
        &self,
        side: Color,
        declaration: Declaration,
        note: Option<&str>,
    ) -> Result<Commit, Rejection> {
        let note = note.map(|note| Action::post(format!("/notes/{}.text", declaration.name()), note));
        self.draft(side, with(self.board.declaration_actions(declaration), note))
    }

    /// The commit of a try that is not a legal move. The referee refuses it, and counts it if the charter says so.
    pub fn draft_try(&self, text: &str) -> Result<Commit, Rejection> {
        self.draft(
            self.board.turn(),
            self.board.try_actions(self.dispute.as_ref().map_or(0, |dispute| dispute.n) + 1, text),
        )
    }
}

fn with(
    actions: Result<Vec<Action>, PathError>,
    note: Option<Result<Action, PathError>>,
) -> Result<Vec<Action>, PathError> {
    actions?.into_iter().map(Ok).chain(note).collect()
}
