//! Agent against agent: `referee peer`, `referee challenge` and `referee game`.
//!
//! A peer is a server that takes challenges over the Agent2Agent protocol (A2A), and plays Black. A challenger plays
//! White. Either side's moves come from a machine in the same process, or from an outside agent through `referee game`.

mod challenge;
mod game;
mod outage;
mod serve;
mod shown;
mod who;

pub use challenge::Challenge;
pub use game::GameCommand;
pub use serve::Peer;
