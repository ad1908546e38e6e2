//! Test files: the members and state that a contract starts with, and what its author expects of it.

mod claim;
mod read;
mod scenario;

use std::collections::BTreeSet;

pub use claim::Assertion;
pub use scenario::{Commit, Expectation, Scenario};

use crate::analysis::{Goal, Options, Settings};
pub use crate::made_up_key::key_of;
use crate::{Diagnostic, Predicate, State};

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

    /// `settings`, with the names, the paths and the named actions that this file knows.
    pub(crate) fn settings(&self, settings: &Settings) -> Settings {
        let mut settings = settings.clone();
        settings.options = self.options(&settings.options);
        let commits = self.scenarios.iter().flat_map(|scenario| &scenario.commits);
        settings.actions.extend(commits.flat_map(|commit| commit.change.named()).map(str::to_owned));
        for assertion in &self.claims {
            if let Goal::Doing(Predicate::Action(name)) = assertion.claim.goal() {
                settings.actions.insert(name.clone());
            }
        }
        settings
    }
}
