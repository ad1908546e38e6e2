//! What the documents say of a game of chess. It is all plain text and numbers, so a client needs no chess library.

mod drafts;
mod ending;
#[cfg(feature = "analysis")]
mod review_goals;
mod ruling;
mod status;

pub use ending::{Reason, Score};
#[cfg(feature = "analysis")]
pub use review_goals::{GAME_ACTIONS, game_concerns, game_settings};
pub use ruling::Ruling;
pub use status::{Dispute, FullStatus, GameStatus, LegalMove, Position};
