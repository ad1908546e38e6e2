//! Chess as a [`ledger::Game`], with PGN in and out. The rules of movement are shakmaty's.
//!
//! A *ply* is one side's move, and White's first is ply 1. Moves are spelled in two ways: commits use UCI (`g1f3`), and
//! people use SAN (`Nf3`). A position is written in FEN, and a whole game in PGN.

mod board;
mod document;
mod ending;
mod game;
mod intent;
mod marks;
mod merge_patch;
mod objection;
mod options;
mod pgn;
mod play;
mod sides;
mod status;
mod team;

pub use board::{Agent, Board, numbered, role_name, uci, value};
pub use document::Document;
pub use ending::Ending;
pub use game::Game;
pub use intent::{Declaration, Intent, PLY, TAKEBACKS};
pub use marks::{LEGEND, Mark, Marked};
pub use merge_patch::merge_patch;
pub use options::{Options, Penalties};
pub use pgn::{PgnError, PgnFault, RecordedGame, pgn, read_pgn};
pub use play::Play;
pub use sides::{PLAYER_NAME, shown_names, side_name, side_names};
pub use status::{legal_moves, status};
pub use team::{PIECES, Team, preset_rules, team_agents};
pub use wire::chess::{Dispute, Reason, Score};
