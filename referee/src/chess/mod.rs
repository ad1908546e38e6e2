//! Chess as a [`ledger::Game`]. The rules of movement are shakmaty's.

mod board;
mod document;
mod ending;
mod game;
mod intent;
mod marks;
mod options;
mod pgn;
mod team;

pub use board::{Agent, Board, role_name, uci, value};
pub use document::{Dispute, Document, merge_patch};
pub use ending::{Ending, Reason, Score};
pub use game::{Game, Play, side_name};
pub(crate) use intent::PLY;
pub use intent::{Declaration, Intent};
pub use marks::{LEGEND, Mark, Marked};
pub use options::Options;
pub use pgn::{numbered, pgn};
pub use team::{PIECES, Team, preset_rules, team_agents};
