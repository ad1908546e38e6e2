//! Agent against agent, over A2A 1.0, the Agent2Agent protocol. In A2A one agent sends another messages, and the work
//! that they ask for is a task.
//!
//! Here one game is one task, and its id is that of the game's log. Messages only carry news: whatever decides the game
//! is a commit that its player signed. So a task is worked out afresh from a small record and the log, and a player
//! that has forgotten everything can read the task and go on.
//!
//! A [`Host`] takes challenges and plays Black, and [`routes`] serves it. A [`Correspondence`] is one player's view of
//! one task. A challenger plays through it. So does an outside agent, on either side: that is an agent which answers
//! and moves by running commands, where otherwise a machine would play.

mod approval;
mod caller;
mod changes;
mod conventions;
mod correspondence;
mod folder;
mod host;
mod record;
mod server;

pub use caller::{Unreachable, latest_game};
pub use changes::Changes;
pub use correspondence::{Correspondence, Reading};
pub use folder::Folder;
pub use host::{Host, Terms};
pub use server::routes;
