//! The calls that make a commit in the game.

use chess::side_name;
use ledger::{Commit, CommitId};
use serde::Deserialize;
use shakmaty::Color;

use super::outcome::Outcome;
use crate::call::{Call, Engine};
use crate::game_view::GameView;
use crate::input::{self, MoveInput, NOTE_CHARACTERS, Wish};
use crate::proposal::is_plain;
use crate::reply::{Code, Reply};
use crate::scene::Scene;

pub fn move_piece(scene: &Scene<'_>, call: &Call) -> Result<Outcome, Reply> {
    let given: MoveInput = input::read(&call.input)?;
    let wish = given.wish()?;
    let note = input::bounded("note", given.note.as_deref(), NOTE_CHARACTERS)?;
    if let Some(reset) = Outcome::session_reset(scene, given.session_id.or(call.session)) {
        return Ok(reset);
    }
    let (game, side) = running_game(scene)?;
    let commit = match wish {
        Wish::Declare(declaration) => game.draft_declaration(side, declaration, note.as_deref())?,
        Wish::Move(spellings) => {
            if side != game.board.turn() {
                return Err(Reply::error(Code::WrongTurn, format!("It is {}'s turn.", side_name(!side))));
            }
            let legal = input::resolve(&game.board, &spellings)?;
            game.draft_move(legal, note.as_deref())?
        }
    };
    Ok(Outcome::play(commit))
}

pub fn sign_proposal(scene: &Scene<'_>, call: &Call) -> Result<Outcome, Reply> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Input {
        id: CommitId,
    }

    let Input { id } = input::read(&call.input)?;
    if let Some(reset) = Outcome::session_reset(scene, call.session) {
        return Ok(reset);
    }
    let (game, side) = running_game(scene)?;
    // The referee is not trusted, so the commit itself must have that id, and be for this game and this side.
    let is_meant =
        |commit: &Commit| commit.id() == id && commit.log() == game.log && commit.contract() == side_name(side);
    let Some(proposal) = game.sides[side].proposals.iter().find(|proposal| is_meant(&proposal.envelope.commit)) else {
        return Err(Reply::invalid("no open proposal has that id; list_proposals shows those that are open"));
    };
    if !is_plain(&proposal.envelope) {
        let why = "that proposal does more than move; `contract sign` reviews such a one before it signs";
        return Err(Reply::invalid(why));
    }
    Ok(Outcome::play(proposal.envelope.commit.clone()))
}

/// Has the built-in engine act for the caller's side, if there is anything to do.
pub fn engine_move(scene: &Scene<'_>, engine: Option<Engine>) -> Result<Outcome, Reply> {
    let (game, side) = running_game(scene)?;
    let engine = engine.ok_or_else(|| Reply::invalid("this referee has no engine"))?;
    if let Some(declaration) = game.reflex(side) {
        return Ok(Outcome::play(game.draft_declaration(side, declaration, None)?));
    }
    if game.is_turn_of(side)
        && let Some(chosen) = engine(&game.board)
    {
        return Ok(Outcome::play(game.draft_move(chosen, None)?));
    }
    Ok(Outcome::position(scene))
}

/// The game and the side that the caller may sign for now.
fn running_game<'a>(scene: &'a Scene<'_>) -> Result<(&'a GameView, Color), Reply> {
    let no_side = || Reply::error(Code::SideUnassigned, "You have no side in this game yet.");
    let (game, side) = scene.game_and_side().ok_or_else(no_side)?;
    if let Some(ending) = game.ending {
        return Err(Reply::error(Code::GameOver, format!("The game is over: {ending}.")));
    }
    if !game.is_founded(side) {
        return Err(no_side());
    }
    Ok((game, side))
}
