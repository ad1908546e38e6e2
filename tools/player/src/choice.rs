//! What a machine decides to do with its turn.

use chess::Declaration;
use shakmaty::Move;

/// What a machine does with its turn.
pub enum Choice {
    Move(Move),
    Declare(Declaration),
    /// What was given in the place of a move, in a game that counts such tries.
    Illegal(String),
}

/// A choice, and what the machine said with it.
pub struct Decision {
    pub choice: Choice,
    pub remark: Option<String>,
}

impl Decision {
    pub fn without_remark(choice: Choice) -> Self {
        Self { choice, remark: None }
    }
}
