//! The commits that a player can draft from a view of a game. A draft is a commit that nobody has signed yet.

use chess::{Declaration, side_name};
use contract_lang::{Action, PathError};
use ledger::{Commit, Rejection};
use shakmaty::{Color, Move};

use crate::game_view::{GameView, declaration_note_path, note_path};

impl GameView {
    /// The commit of a legal move. It removes the note of any move that was taken back from this ply.
    pub fn draft_move(&self, legal: Move, note: Option<&str>) -> Result<Commit, Rejection> {
        self.draft(self.board.turn(), self.move_actions(legal, note))
    }

    /// The commit of a named action.
    pub fn draft_declaration(
        &self,
        side: Color,
        declaration: Declaration,
        note: Option<&str>,
    ) -> Result<Commit, Rejection> {
        self.draft(side, self.declaration_actions(declaration, note))
    }

    /// The commit of a try that is not a legal move. The referee refuses it, and counts it if the charter says so.
    pub fn draft_try(&self, text: &str) -> Result<Commit, Rejection> {
        let earlier_tries = self.dispute.as_ref().map_or(0, |dispute| dispute.n);
        self.draft(self.board.turn(), self.board.try_actions(earlier_tries + 1, text))
    }

    /// The commit of `actions`, on the head of the contract of `side`.
    pub(crate) fn draft(&self, side: Color, actions: Result<Vec<Action>, PathError>) -> Result<Commit, Rejection> {
        let actions = actions.map_err(|error| Rejection::malformed("the commit", error))?;
        Commit::new(self.log, side_name(side), self.sides[side].head, actions)
    }

    fn move_actions(&self, legal: Move, note: Option<&str>) -> Result<Vec<Action>, PathError> {
        let ply = self.board.ply();
        let mut actions = self.board.move_actions(legal)?;
        if let Some(note) = note {
            actions.push(Action::post(note_path(ply), note)?);
        } else if self.note(ply).is_some() {
            actions.push(Action::delete(note_path(ply))?);
        }
        Ok(actions)
    }

    fn declaration_actions(&self, declaration: Declaration, note: Option<&str>) -> Result<Vec<Action>, PathError> {
        let mut actions = self.board.declaration_actions(declaration)?;
        if let Some(note) = note {
            actions.push(Action::post(declaration_note_path(declaration), note)?);
        }
        Ok(actions)
    }
}
