//! Test files: the members and state that a contract starts with, and what its author expects of it.

mod read;
mod scenario;

pub use scenario::{Commit, Expectation, Scenario};

use crate::{Diagnostic, State};

/// A parsed test file.
#[derive(Clone, Debug, Default)]
pub struct TestFile {
    /// The state that every scenario starts from, members included.
    pub state: State,
    /// The scenarios, in the file's order.
    pub scenarios: Vec<Scenario>,
    /// What looks like a slip but can still be run.
    pub warnings: Vec<Diagnostic>,
}

/// The made-up key of a member's name.
pub fn key_of(name: &str) -> String {
    blake3::hash(format!("countersign/test-key\n{name}").as_bytes()).to_hex().to_string()
}
