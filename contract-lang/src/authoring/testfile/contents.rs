//! What a test file holds, and what the analysis can learn from it.

use std::collections::BTreeSet;

use super::{Assertion, Expectation, Scenario};
use crate::analysis::{Goal, Options, Settings};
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
    /// Every name whose key the file posts or starts with.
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
