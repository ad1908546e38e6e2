//! Words for people: what a rule demands, and why it refuses a commit.

pub mod consent;
mod english;
mod figures;
pub mod refusal;
pub mod statement;
