//! The view of a test file that the first release had.

use std::collections::BTreeSet;

use super::suite::{Suite, options_with};
use super::{Assertion, Scenario};
use crate::analysis::{Options, SCENARIO_START};
use crate::{Diagnostic, Source, State};

/// A parsed test file, without the scenarios in which time passes and the claims that have a condition.
///
/// [`Suite`] has all of the file.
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
    /// Reads a test file. Spans refer to `source`.
    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        let Suite { state, scenarios, warnings, claims, names, .. } = Suite::parse(source)?;
        let timeless = scenarios.into_iter().filter(|timed| timed.times.iter().all(|time| *time == SCENARIO_START));
        let unconditional = claims.into_iter().filter(|statement| statement.when.is_none());
        Ok(Self {
            state,
            scenarios: timeless.map(|timed| timed.scenario).collect(),
            warnings,
            claims: unconditional.map(|statement| statement.assertion).collect(),
            names,
        })
    }

    /// `options`, with the names and the paths that this file knows.
    pub fn options(&self, options: &Options) -> Options {
        options_with(&self.names, self.scenarios.iter().flat_map(|scenario| &scenario.commits), options)
    }
}
