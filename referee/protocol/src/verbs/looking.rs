//! The calls that change nothing: they look at the board, or wait for it to change.

use super::outcome::Outcome;
use crate::call::{Call, CallStage};
use crate::input;
use crate::reply::{Code, Reply};
use crate::scene::Scene;
use crate::table::Chair;

pub fn get_board(scene: &Scene<'_>, call: &Call) -> Result<Outcome, Reply> {
    input::expect_none(&call.input)?;
    Ok(Outcome::position(scene))
}

pub fn wait_for_turn(scene: &Scene<'_>, call: &Call) -> Result<Outcome, Reply> {
    input::expect_none(&call.input)?;
    if matches!(call.progress, CallStage::Busy) {
        return Ok(Outcome::success(Code::WaitAlreadyActive, "Another wait_for_turn is under way."));
    }
    if let Some(reset) = Outcome::session_reset(scene, call.session) {
        return Ok(reset);
    }
    // An agent that is alone at its table must first tell the person where the board is, so its first call does not wait.
    let is_first_call = call.session.is_none();
    let is_alone = scene.table.as_ref().is_some_and(|table| table.party(Chair::Guest).is_none());
    if matches!(scene.phase(), Code::AgentTurn | Code::GameOver) || (is_first_call && is_alone) {
        Ok(Outcome::whose_turn(scene))
    } else if matches!(call.progress, CallStage::TimedOut) {
        Ok(Outcome::success(Code::WaitTimeout, "It is not your turn yet."))
    } else {
        Ok(Outcome::wait(scene))
    }
}

/// Waits until the `revision` that the page is showing is out of date.
pub fn watch(scene: &Scene<'_>, call: &Call) -> Outcome {
    let is_up_to_date = call.input["revision"] == scene.revision();
    if is_up_to_date && !matches!(call.progress, CallStage::TimedOut) {
        Outcome::wait(scene)
    } else {
        Outcome::position(scene)
    }
}
