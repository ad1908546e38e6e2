//! What a verb comes to when it does not fail.

use ledger::Commit;

use crate::call::Instruction;
use crate::reply::{Code, Reply};
use crate::scene::Scene;
use crate::tools::LOOP;

/// What a verb comes to when it does not fail.
pub enum Outcome {
    /// The call is over.
    Reply(Reply),
    /// The caller must do this, and then call again.
    Instruct(Instruction),
}

impl Outcome {
    pub fn success(code: Code, message: &str) -> Self {
        Self::Reply(Reply::success(code, message))
    }

    pub fn play(commit: Commit) -> Self {
        Self::Instruct(Instruction::Play(commit))
    }

    /// Has the caller wait until `scene` changes.
    pub fn wait(scene: &Scene<'_>) -> Self {
        Self::Instruct(Instruction::Wait(scene.sizes(), scene.session()))
    }

    /// Welcomes an agent, and tells it how to play.
    pub fn joined() -> Self {
        Self::success(Code::Joined, LOOP)
    }

    /// Shows the position, or says why there is none yet.
    pub fn position(scene: &Scene<'_>) -> Self {
        match scene.game {
            Some(_) => Self::success(Code::BoardState, "This is the position."),
            None => Self::whose_turn(scene),
        }
    }

    /// Says whose turn it is, or that the game has not begun, or that it is over.
    pub fn whose_turn(scene: &Scene<'_>) -> Self {
        let phase = scene.phase();
        if let Some(ending) = scene.game.as_ref().and_then(|game| game.ending) {
            return Self::success(phase, &format!("The game is over: {ending}."));
        }
        let message = match phase {
            Code::SideChoiceRequired => "The game has not begun: the person has yet to come, or to choose a side.",
            Code::AgentTurn => "It is your turn.",
            _ => "It is not your turn.",
        };
        Self::success(phase, message)
    }

    /// Says that a new game has begun, if the session that the caller knows of is not the present one.
    pub fn session_reset(scene: &Scene<'_>, known_session: Option<u64>) -> Option<Self> {
        if known_session? == scene.session() {
            return None;
        }
        let message = "The person has begun a new game. Nothing that was meant for the old one was played.";
        Some(Self::success(Code::SessionReset, message))
    }
}
