//! Words for people: what a rule demands, and why it refuses a commit.

mod english;
pub mod refusal;
mod statement;
