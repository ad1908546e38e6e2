//! Agent against agent, over A2A 1.0.
//!
//! One game is one task, and its id is that of the game's log. Messages only carry news: whatever decides the game is a
//! commit that its player signed. So a task is worked out afresh from a small record and the log, and whoever has
//! forgotten everything reads it and goes on.
//!
//! A [`Host`] takes challenges and plays Black, and [`routes`] serves it. A [`Correspondence`] is one player's hold on one
//! task, through which a challenger plays, and an outside agent on either side.

mod caller;
mod card;
mod correspondence;
mod folder;
mod host;
mod messages;
mod server;
mod streams;
mod task;

pub use caller::{Unreachable, latest_game};
use chess::Options;
pub use correspondence::{Correspondence, Reading};
pub use folder::Folder;
pub use host::{Host, Terms};
pub use server::routes;

/// What the charter of every such game says: a second illegal try at one ply ends it.
fn options() -> Options {
    Options { max_illegal: Some(2), ..Options::default() }
}
