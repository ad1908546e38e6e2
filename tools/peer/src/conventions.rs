//! What a host and a challenger both take for granted.

use chess::Options;

/// Where a peer serves its agent card, the document that says what it does and where to call it.
pub const CARD_PATH: &str = "/.well-known/agent-card.json";
/// Where a peer serves the game that it accepted last.
pub const LATEST_GAME_PATH: &str = "/chess";

/// What the charter of every game between peers says: a second illegal try at one ply ends the game.
pub fn game_options() -> Options {
    Options { max_illegal: Some(2), ..Options::default() }
}
