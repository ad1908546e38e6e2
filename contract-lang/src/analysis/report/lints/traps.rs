//! Guards that read as limits, and can be got round.

use std::collections::BTreeSet;

use super::guards::{Guard, guards};
use crate::analysis::model::Focus;
use crate::analysis::report::analyst::Analyst;
use crate::analysis::report::finding::Finding;
use crate::analysis::search::{Question, Target};
use crate::syntax::predicate::Subject;
use crate::{Pattern, Predicate, Rule, Span};

/// Where `predicate` first stands in `rule`.
pub(super) fn span_of(rule: &Rule, predicate: &Predicate) -> Span {
    let literal = rule.formula().literals().find(|literal| literal.predicate == *predicate);
    literal.map_or(rule.formula().span, |literal| literal.span)
}

/// The path that `test` reads and that a commit which meets the label of `guard` may be changing.
fn changed_path<'a>(guard: &Guard<'_>, test: &'a Predicate) -> Option<&'a Pattern> {
    let is_changed = |path: &&Pattern| {
        guard.label.iter().any(|literal| {
            matches!(literal, (Predicate::Modifies(changed) | Predicate::PostsUnder(changed), true) if changed.overlaps(path))
        })
    };
    test.patterns().filter(|_| test.reads_a_value()).find(is_changed)
}

impl Analyst {
    /// A label that is about changing a value and that also tests it sees the old value, not the new one.
    pub(super) fn tests_of_old_values(&self, place: usize) -> Vec<Finding> {
        let rule = self.rule(place);
        let budget = self.searcher.budget.next_task();
        let mut reported = BTreeSet::new();
        let mut findings = Vec::new();
        for guard in
            guards(rule.program()).iter().take_while(|guard| budget.spend(guard.label.len().pow(2) / 4).is_ok())
        {
            for (test, _) in &guard.label {
                let Some(path) = changed_path(guard, test).filter(|path| reported.insert(*path)) else { continue };
                let message =
                    format!("{} tests what {path} was before the commit, not what the commit posts there", test.name());
                let help = "to limit a value, post it in one commit, and test it in the later commit that acts on it";
                findings.push(Finding::warning("old-value", message).with_help(help).at(rule, span_of(rule, test)));
            }
        }
        findings
    }

    /// A test of an absent value is false, so a guard that refuses on such a test lets the commit through.
    pub(super) fn passes_on_missing_value(&self, place: usize) -> Option<Finding> {
        let rule = self.rule(place);
        let guards = guards(rule.program());
        for guard in guards.iter().filter(|guard| guard.refuses && guard.label.len() > 1) {
            // A flag that was never set is meant to count as off.
            let is_suspect = |(test, truth): &&(&Predicate, bool)| {
                *truth && test.reads_a_value() && !matches!(test, Predicate::Bool(true, _))
            };
            for (test, _) in guard.label.iter().filter(is_suspect) {
                for path in test.patterns().filter(|_| !self.is_cut_short() && changed_path(guard, test).is_none()) {
                    // A guard that is not yet in force lets anything through, so an example alone shows no fault.
                    if !guard.is_unconditional && self.is_demanded(path) {
                        continue;
                    }
                    let deed = guard.with_other(test, (Predicate::StateExists(path.clone()), false));
                    let question = Question::new(Target::DoneWithFewer(usize::MAX), Focus::on(deed));
                    let Ok(example) = self.searcher.find(&question) else { continue };
                    let message = format!("{} lets a commit through if {path} is not set", rule.name());
                    let help = format!(
                        "a test of a missing value is false; refuse unless the value is as it should be, or also \
                         refuse on `-state_exists({path})`"
                    );
                    let finding =
                        Finding::warning("missing-value", message).with_help(help).at(rule, span_of(rule, test));
                    return Some(finding.shown_by(example.there.ends_by_accepting(&example.shown[0])));
                }
            }
        }
        None
    }

    /// Whether some rule asks for a test of `path` to hold, as it cannot if the value is missing.
    fn is_demanded(&self, path: &Pattern) -> bool {
        self.contract().rules().map(|rule| rule.program()).any(|program| {
            let mut wanted = program.tests().filter(|test| test.wanted).map(|test| &program.predicates[test.predicate]);
            wanted.any(|test| test.subject() == Subject::State && test.patterns().any(|read| read == path))
        })
    }
}
