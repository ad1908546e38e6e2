//! Guards that read as limits, and can be got round.

use std::collections::BTreeSet;

use super::guards::{Guard, guards, span_of};
use crate::analysis::report::analyst::Analyst;
use crate::analysis::report::finding::Finding;
use crate::syntax::Atom;
use crate::{Pattern, Predicate, Version};

/// Whether a commit that meets the label of `guard` may be changing `path`, as the label itself says.
fn is_changed(guard: &Guard<'_>, path: &Pattern) -> bool {
    guard.label.iter().any(|literal| match literal {
        (Atom::Plain(Predicate::Modifies(changed) | Predicate::PostsUnder(changed)), true) => changed.overlaps(path),
        _ => false,
    })
}

/// Whether the label of `guard` looks at what the commit posts at `path`.
fn reads_posted(guard: &Guard<'_>, path: &Pattern) -> bool {
    guard.label.iter().any(|(atom, _)| atom.posted_paths().contains(&path))
}

impl Analyst {
    /// A label that is about changing a value and that also tests it sees the old value, not the new one.
    ///
    /// `amounts` is what [`Self::amounts_of_actions`] gives.
    pub(super) fn tests_of_old_values(&self, place: usize, amounts: &BTreeSet<(&str, &Pattern)>) -> Vec<Finding> {
        let rule = self.rule(place);
        let budget = self.searcher.budget.next_task();
        let mut reported = BTreeSet::new();
        let mut findings = Vec::new();
        for guard in
            guards(rule.program()).iter().take_while(|guard| budget.spend(guard.label.len().pow(2) / 4).is_ok())
        {
            // A label that has both the stored and the posted value shows that its author knows which is which.
            let is_suspect = |path: &&Pattern| {
                let is_posted =
                    is_changed(guard, path) || guard.actions().any(|action| amounts.contains(&(action, *path)));
                is_posted && !reads_posted(guard, path)
            };
            for (test, _) in guard.label.iter().filter(|(test, _)| test.as_plain().is_some()) {
                let Some(path) = test.stored_paths().into_iter().find(is_suspect) else { continue };
                if !reported.insert(path) {
                    continue;
                }
                let message =
                    format!("{} tests what {path} was before the commit, not what the commit posts there", test.name());
                let help = match self.contract().version() {
                    Version::One => format!(
                        "to limit a value, post it in one commit, and test it in the later commit that acts on it; in \
                         format version 2, write `posted({path})`"
                    ),
                    Version::Two => format!("to test what the commit posts, write `posted({path})`"),
                };
                findings.push(Finding::warning("old-value", message).with_help(help).at(rule, span_of(rule, test)));
            }
        }
        findings
    }

    /// Each named action with each path that a tally adds up over the commits that have it.
    pub(super) fn amounts_of_actions(&self) -> BTreeSet<(&str, &Pattern)> {
        let mut amounts = BTreeSet::new();
        for one in self.contract().rules().flat_map(|rule| &rule.program().tallies) {
            for condition in one.tally.label.iter().filter(|condition| condition.positive) {
                if let (Atom::Plain(Predicate::Action(action)), Some(path)) = (&condition.atom, &one.tally.summed) {
                    amounts.insert((action.as_str(), path));
                }
            }
        }
        amounts
    }

    /// A test of an absent value is false, so a guard that refuses on such a test lets the commit through.
    pub(super) fn passes_on_missing_value(&self, place: usize) -> Option<Finding> {
        let rule = self.rule(place);
        let guards = guards(rule.program());
        for guard in guards.iter().filter(|guard| guard.refuses && guard.label.len() > 1) {
            // A flag that was never set is meant to count as off.
            let is_suspect =
                |(test, truth): &&(&Atom, bool)| *truth && !matches!(test, Atom::Plain(Predicate::Bool(true, _)));
            for (test, _) in guard.label.iter().filter(is_suspect) {
                let paths = test.stored_paths();
                let is_about_a_change = paths.iter().any(|path| is_changed(guard, path) || reads_posted(guard, path));
                for path in paths.into_iter().filter(|_| !self.is_cut_short() && !is_about_a_change) {
                    // A guard that is not yet in force lets anything through, so an example alone shows no fault.
                    if !guard.is_unconditional && self.is_demanded(path) {
                        continue;
                    }
                    let deed = guard.with_other(test, (Predicate::StateExists(path.clone()).into(), false));
                    let Some(evidence) = self.an_accepted_commit(deed) else { continue };
                    let message = format!("{} lets a commit through if {path} is not set", rule.name());
                    let help = format!(
                        "a test of a missing value is false; refuse unless the value is as it should be, or also \
                         refuse on `-state_exists({path})`"
                    );
                    let finding =
                        Finding::warning("missing-value", message).with_help(help).at(rule, span_of(rule, test));
                    return Some(finding.shown_by(Some(evidence)));
                }
            }
        }
        None
    }

    /// Whether some rule asks for a test of `path` to hold, as it cannot if the value is missing.
    fn is_demanded(&self, path: &Pattern) -> bool {
        self.contract().rules().map(|rule| rule.program()).any(|program| {
            let mut wanted = program.tests().filter(|test| test.wanted).map(|test| &program.atoms[test.atom]);
            wanted.any(|test| !test.is_about_signers() && test.paths_read().contains(&path))
        })
    }
}
