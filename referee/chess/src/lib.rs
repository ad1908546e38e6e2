//! Chess as a [`ledger::Game`]. The rules of movement are shakmaty's.

mod board;
mod document;
mod ending;
mod game;
mod intent;
mod marks;
mod options;
mod pgn;
mod sides;
mod status;
mod team;

pub use board::{Agent, Board, role_name, uci, value};
pub use document::{Document, merge_patch};
pub use ending::Ending;
pub use game::{Game, Play};
pub use intent::{Declaration, Intent, PLY};
pub use marks::{LEGEND, Mark, Marked};
pub use options::Options;
pub use pgn::{numbered, pgn};
pub use sides::{shown_names, side_name, side_names};
pub use status::{legal_moves, status};
pub use team::{PIECES, Team, preset_rules, team_agents};
pub use wire::chess::{Dispute, Reason, Score};
