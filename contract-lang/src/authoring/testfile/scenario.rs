//! Commits with expected verdicts, run through the real checker.

use std::collections::BTreeSet;

use super::key_of;
use crate::{Change, Contract, Denial, Diagnostic, Signers, Span};
use wording::{list, quoted, suggest};

/// A named list of commits, tried in order from the starting state.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// What it shows.
    pub name: String,
    /// Its commits. There is at least one.
    pub commits: Vec<Commit>,
}

/// A scenario, with the time at which each of its commits is made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TimedScenario {
    /// Its name and its commits.
    pub scenario: Scenario,
    /// One for each commit, in Unix milliseconds. None is earlier than the one before it.
    pub times: Vec<u64>,
}

/// One commit of a scenario.
#[derive(Clone, Debug)]
pub struct Commit {
    /// What it does.
    pub change: Change,
    /// The names of those who sign it.
    pub signed: Vec<String>,
    /// The verdict that it should get.
    pub expect: Expectation,
    /// Where the expectation is written.
    pub span: Span,
}

/// The verdict that a commit should get.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expectation {
    /// No rule refuses it.
    Accepted,
    /// Some rule refuses it.
    Refused,
    /// Exactly these rules refuse it.
    RefusedBy(BTreeSet<String>),
}

impl TimedScenario {
    /// Runs it on a copy of `start`, and points at the first commit whose verdict is not the expected one.
    pub fn run(&self, start: &Contract) -> Result<(), Diagnostic> {
        self.scenario.run_within(start, &self.times, &mut |_| true)
    }
}

impl Scenario {
    /// Runs it on a copy of `start`, and points at the first commit whose verdict is not the expected one.
    pub fn run(&self, start: &Contract) -> Result<(), Diagnostic> {
        self.run_within(start, &[], &mut |_| true)
    }

    /// [`Self::run`] within a budget. Before each commit, `can_afford` is told the most steps that the commit takes.
    /// If it says no, the scenario fails there. No time passes before a commit that has none in `times`.
    pub(crate) fn run_within(
        &self,
        start: &Contract,
        times: &[u64],
        can_afford: &mut dyn FnMut(usize) -> bool,
    ) -> Result<(), Diagnostic> {
        let mut contract = start.clone();
        for (index, commit) in self.commits.iter().enumerate() {
            contract.wait_until(times.get(index).copied().unwrap_or_default());
            let signers: Signers = commit.signed.iter().map(|name| key_of(name)).collect();
            if !can_afford(contract.work_for(&commit.change, &signers)) {
                let message = format!("scenario {}: the work ran out before commit {}", quoted(&self.name), index + 1);
                return Err(
                    Diagnostic::error("scenario", commit.span, message).with_help("run it with `contract check`")
                );
            }
            let verdict = contract.commit(&commit.change, &signers);
            if let Some(Mismatch { fault, help }) = mismatch(&contract, &commit.expect, verdict) {
                let message = format!("scenario {}: commit {} {fault}", quoted(&self.name), index + 1);
                return Err(Diagnostic::error("scenario", commit.span, message).with_help(help));
            }
        }
        Ok(())
    }
}

/// How a verdict differs from the expected one.
struct Mismatch {
    /// The words that follow "commit 3".
    fault: String,
    help: String,
}

impl Mismatch {
    fn new(fault: impl Into<String>, help: impl Into<String>) -> Self {
        Self { fault: fault.into(), help: help.into() }
    }
}

/// It is `None` if `verdict` is as expected.
fn mismatch(contract: &Contract, expected: &Expectation, verdict: Result<(), Denial>) -> Option<Mismatch> {
    let refusals = match verdict {
        Ok(()) if *expected == Expectation::Accepted => return None,
        Ok(()) => return Some(Mismatch::new("is accepted, but should be refused", "no rule refuses it")),
        Err(Denial::Refused(refusals)) => refusals,
        Err(other) => return Some(Mismatch::new("never reaches the rules", other.to_string())),
    };
    let reasons = refusals.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
    let refusing: BTreeSet<String> = refusals.into_iter().map(|refusal| refusal.name).collect();
    match expected {
        Expectation::Accepted => Some(Mismatch::new("is refused, but should be accepted", reasons)),
        Expectation::RefusedBy(named) if *named != refusing => {
            let known: Vec<&str> = contract.rules().map(|rule| rule.name()).collect();
            let help = match named.iter().find(|name| !known.contains(&name.as_str())) {
                Some(unknown) => {
                    format!("there is no rule {}; {}", quoted(unknown), suggest(unknown, known.iter().copied()))
                }
                None => reasons,
            };
            let fault = format!("is refused by {}, but should be by {}", quoted_list(&refusing), quoted_list(named));
            Some(Mismatch::new(fault, help))
        }
        Expectation::RefusedBy(_) | Expectation::Refused => None,
    }
}

fn quoted_list(names: &BTreeSet<String>) -> String {
    list(names.iter().map(|name| quoted(name)), "and")
}
