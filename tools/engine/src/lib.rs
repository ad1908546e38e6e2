//! Choosing a chess move: with a small search of its own, or by asking a UCI engine.

mod search;
mod uci;

pub use search::{best, good, worst};
pub use uci::{Uci, UciError, UciSettings};
