//! What a call has to say for itself: whether it worked, a code and a message.

use std::fmt::Display;

use contract_lang::{PathError, Refusal};
use ledger::Rejection;
use serde::Serialize;
use serde_json::Value;

/// An answer's `statusCode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    Joined,
    BoardState,
    SideChoiceRequired,
    WaitingForHuman,
    AgentTurn,
    MoveAccepted,
    WaitTimeout,
    WaitAlreadyActive,
    SessionReset,
    GameOver,
    InvalidInput,
    SideUnassigned,
    WrongTurn,
    IllegalMove,
    MoveRejected,
}

/// What a call has to say, besides where things stand.
pub struct Reply {
    pub ok: bool,
    pub code: Code,
    pub message: String,
    /// The rules that refused the caller's commit.
    pub rules: Vec<Refusal>,
}

impl Reply {
    pub fn success(code: Code, message: impl Display) -> Self {
        Self { ok: true, code, message: message.to_string(), rules: Vec::new() }
    }

    pub fn error(code: Code, message: impl Display) -> Self {
        Self { ok: false, ..Self::success(code, message) }
    }

    pub fn invalid(why: impl Display) -> Self {
        Self::error(Code::InvalidInput, why)
    }

    /// The reply to a call whose commit the referee has refused with this problem document.
    pub fn refused(problem: &Value) -> Self {
        let code = match problem["code"].as_str() {
            Some("wrong_turn") => Code::WrongTurn,
            Some("illegal_move") => Code::IllegalMove,
            Some("game_over") => Code::GameOver,
            _ => Code::MoveRejected,
        };
        let rules = serde_json::from_value(problem["rules"].clone()).unwrap_or_default();
        let message = match problem["code"].as_str() {
            // The referee's own words speak of a contract's head, which a player at a board never sees.
            Some("stale_parent") => {
                "Something else reached the referee first, so this was not done. Look at the board again."
            }
            _ => problem["detail"].as_str().unwrap_or("the referee refused it"),
        };
        Self { rules, ..Self::error(code, message) }
    }
}

impl From<Rejection> for Reply {
    fn from(rejection: Rejection) -> Self {
        Self::invalid(rejection)
    }
}

impl From<PathError> for Reply {
    fn from(error: PathError) -> Self {
        Self::invalid(error)
    }
}
