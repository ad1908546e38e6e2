//! All that a test file holds, and what the analysis can learn from it.

use std::collections::BTreeSet;

use super::claim::Statement;
use super::scenario::{Commit, Expectation, TimedScenario};
use crate::analysis::{Goal, Options, SCENARIO_START, Settings};
use crate::{Contract, Diagnostic, Predicate, RuleFile, State, Version};

/// A parsed test file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Suite {
    /// The version of the format by which its commits are judged. It is the latest, unless the file gives `format`.
    pub version: Version,
    /// The state that every scenario starts from, members included.
    pub state: State,
    /// The scenarios, in the file's order.
    pub scenarios: Vec<TimedScenario>,
    /// What looks like a slip but can still be run.
    pub warnings: Vec<Diagnostic>,
    /// The claims, in the file's order.
    pub claims: Vec<Statement>,
    /// Every name whose key the file posts or starts with.
    pub names: BTreeSet<String>,
}

impl Default for Suite {
    fn default() -> Self {
        Self {
            version: Version::LATEST,
            state: State::default(),
            scenarios: Vec::new(),
            warnings: Vec::new(),
            claims: Vec::new(),
            names: BTreeSet::new(),
        }
    }
}

impl Suite {
    /// The contract that its scenarios start from: `rules` are in force over its state, at 2000-01-01T00:00:00Z.
    pub fn start(&self, rules: &RuleFile) -> Contract {
        Contract::founded_at(self.version, SCENARIO_START, self.state.clone(), rules.rules())
    }

    /// `settings`, with the names, the paths and the named actions that this file knows.
    pub fn settings(&self, settings: &Settings) -> Settings {
        let mut settings = settings.clone();
        let commits = || self.scenarios.iter().flat_map(|timed| &timed.scenario.commits);
        settings.options = options_with(&self.names, commits(), &settings.options);
        settings.actions.extend(commits().flat_map(|commit| commit.change.named()).map(str::to_owned));
        for statement in &self.claims {
            if let Goal::Doing(Predicate::Action(name)) = statement.assertion.claim.goal() {
                settings.actions.insert(name.clone());
            }
        }
        settings
    }
}

/// `options`, with `names` and with the paths that those of `commits` write which are to be accepted.
pub(super) fn options_with<'a>(
    names: &BTreeSet<String>,
    commits: impl Iterator<Item = &'a Commit>,
    options: &Options,
) -> Options {
    let accepted = commits.filter(|commit| commit.expect == Expectation::Accepted);
    let paths = accepted.flat_map(|commit| commit.change.paths().cloned()).collect();
    Options { aliases: names.clone(), paths, ..options.clone() }
}
