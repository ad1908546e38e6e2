//! The verdict on a commit, and the replay that checks a log by it. Nothing here touches a store or a clock.

mod account;
mod declines;
mod floated;
mod game;
mod replay;
mod verdict;

pub use account::Account;
pub use game::{Game, NoGame};
pub use replay::{Checked, Fault, Replay};
pub use verdict::{Declining, Log, Pending, Verdict};
