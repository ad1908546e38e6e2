//! Test files: the members and state that a contract starts with, and what its author expects of it.

mod claim;
mod read;
mod scenario;

use std::collections::BTreeSet;

pub use claim::Assertion;
pub use scenario::{Commit, Expectation, Scenario};

use crate::analysis::Options;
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
    /// The claims, in the file's order.
    pub claims: Vec<Assertion>,
    /// The names whose keys it puts somewhere.
    pub names: BTreeSet<String>,
}

impl TestFile {
    /// `options`, with the names and the paths that this file knows.
    pub fn options(&self, options: &Options) -> Options {
        let accepted = self
            .scenarios
            .iter()
            .flat_map(|scenario| &scenario.commits)
            .filter(|commit| commit.expect == Expectation::Accepted);
        let paths = accepted.flat_map(|commit| commit.change.paths().cloned()).collect();
        Options { aliases: self.names.clone(), paths, ..options.clone() }
    }
}

/// The made-up key of a member's name.
pub fn key_of(name: &str) -> String {
    blake3::hash(format!("countersign/test-key\n{name}").as_bytes()).to_hex().to_string()
}
