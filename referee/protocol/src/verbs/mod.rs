//! What each call does. A verb is the function for one call; it returns `Err` only if the call has failed.

mod looking;
mod outcome;
mod playing;
mod seating;

use chess::{Declaration, PLAYER_NAME};
use contract_lang::Action;
use ledger::Rejection;
use wording::quoted;

use self::outcome::Outcome;
use crate::answer::answer;
use crate::call::{Call, CallStage, Engine, Instruction};
use crate::reader::Reader;
use crate::reply::{Code, Reply};
use crate::scene::Scene;
use crate::table::{self, Kind, Party};

/// What the caller must do next for `call`. `engine` is needed only for `engine_move`.
pub fn step<R: Reader>(reader: &R, call: &Call, engine: Option<Engine>) -> Result<Instruction, R::Error> {
    Rejection::unless_within(call.keys.len(), ledger::limits::SIGNATURES, "keys in a call")?;
    Ok(step_in(&Scene::read(reader, call.place, &call.keys)?, call, engine))
}

/// [`step`] for a call whose place has been read already, with the call's keys.
pub fn step_in(scene: &Scene<'_>, call: &Call, engine: Option<Engine>) -> Instruction {
    let outcome = match &call.progress {
        CallStage::Refused(problem) => Err(Reply::refused(problem)),
        CallStage::Accepted => after_acceptance(scene, call),
        CallStage::Begun | CallStage::TimedOut | CallStage::Busy => run_verb(scene, call, engine),
    };
    match outcome {
        Ok(Outcome::Instruct(instruction)) => instruction,
        Ok(Outcome::Reply(reply)) | Err(reply) => Instruction::Answer(answer(scene, &reply)),
    }
}

fn run_verb(scene: &Scene<'_>, call: &Call, engine: Option<Engine>) -> Result<Outcome, Reply> {
    if let Some(instruction) = preparation(scene)? {
        return Ok(Outcome::Instruct(instruction));
    }
    match call.name.as_str() {
        "wait_for_turn" => looking::wait_for_turn(scene, call),
        "get_board" | "list_proposals" => looking::get_board(scene, call),
        "watch" => Ok(looking::watch(scene, call)),
        "move_piece" => playing::move_piece(scene, call),
        "sign_proposal" => playing::sign_proposal(scene, call),
        "engine_move" => playing::engine_move(scene, engine),
        "join_game" => seating::join_game(scene, call),
        "sit" => seating::sit(scene, call),
        "choose_side" | "reset" => seating::choose_side(scene, call),
        unknown => Err(Reply::invalid(format!("there is no tool {}", quoted(unknown)))),
    }
}

/// Finishes a call whose commit has been accepted.
fn after_acceptance(scene: &Scene<'_>, call: &Call) -> Result<Outcome, Reply> {
    match call.name.as_str() {
        "join_game" => Ok(preparation(scene)?.map_or_else(Outcome::joined, Outcome::Instruct)),
        // Each of these may have been the last thing that a game needed before it could begin.
        "sit" | "choose_side" | "reset" => match preparation(scene)? {
            Some(instruction) => Ok(Outcome::Instruct(instruction)),
            None => Ok(Outcome::position(scene)),
        },
        _ => Ok(Outcome::success(Code::MoveAccepted, "The referee accepted it.")),
    }
}

/// What a player at a table must do first, whatever it has called. It creates the game, and founds its own side, as soon
/// as it can. If no person is on its side, it grants every takeback, and posts the name under which it has joined.
fn preparation(scene: &Scene<'_>) -> Result<Option<Instruction>, Rejection> {
    let Some(pairing) = &scene.pairing else { return Ok(None) };
    let Some(side) = scene.side() else { return Ok(None) };
    let Some(game) = &scene.game else { return Ok(Some(Instruction::Create(pairing.charter.clone()))) };
    if game.ending.is_some() {
        return Ok(None);
    }
    let players = &pairing.players[side];
    let is_founder = scene.keys.contains(&game.sides[side].founder);
    let has_person = players.iter().any(|party| party.kind == Kind::Person);
    let commit = if !game.is_founded(side) && is_founder {
        game.draft(side, table::founding(players))?
    } else if game.is_founded(side) && !has_person && game.takeback_offers[!side] {
        game.draft_declaration(side, Declaration::AcceptTakeback, None)?
    } else if let [Party { joined: Some(name), .. }] = &players[..]
        && game.is_founded(side)
        && game.sides[side].state.get(PLAYER_NAME).is_none_or(|posted| posted != name)
    {
        game.draft(side, Action::post(PLAYER_NAME, name.as_str()).map(|post| vec![post]))?
    } else {
        return Ok(None);
    };
    Ok(Some(Instruction::Prepare(commit)))
}
