//! What a game is given before it starts.

use shakmaty::ByColor;

use crate::{Side, Writer};

/// All that decides a game, but for what models and outside engines answer.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The source of all chance.
    pub seed: u64,
    /// The teams.
    pub sides: ByColor<Side>,
}

/// What a game may call on, besides the built-in engine.
#[derive(Default)]
pub struct Tools {
    /// Writes the retros' rules.
    pub writer: Writer,
    /// The engine of UCI agents and planners.
    pub uci: Option<engine::UciSettings>,
}
