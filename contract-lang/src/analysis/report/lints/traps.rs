//! Guards that read as limits or approvals, and can be got round.

use std::collections::BTreeSet;

use super::guards::{Guard, guards};
use super::paths::signatures_asked;
use crate::analysis::goal::Deed;
use crate::analysis::model::Focus;
use crate::analysis::report::analyst::Analyst;
use crate::analysis::report::finding::Finding;
use crate::analysis::search::{Question, Target};
use crate::predicate::Subject;
use crate::text::count;
use crate::{Pattern, Predicate, Rule, Span};

/// Where `predicate` first stands in `rule`.
fn span_of(rule: &Rule, predicate: &Predicate) -> Span {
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
        for guard in guards.iter().filter(|guard| guard.refuses_at_once && guard.label.len() > 1) {
            // A flag that was never set is meant to count as off.
            let is_suspect = |(test, truth): &&(&Predicate, bool)| {
                *truth && test.reads_a_value() && !matches!(test, Predicate::Bool(true, _))
            };
            for (test, _) in guard.label.iter().filter(is_suspect) {
                for path in test.patterns().filter(|_| !self.is_cut_short() && changed_path(guard, test).is_none()) {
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

    /// A rule that asks for some signatures is only as strong as the rules that guard those keys.
    pub(super) fn replaceable_approvers(&self, place: usize) -> Option<Finding> {
        let rule = self.rule(place);
        for guard in guards(rule.program()).iter().filter(|_| self.members() > 0) {
            for (approval, _) in guard.label.iter().filter(|(test, truth)| !truth && test.subject() == Subject::Signers)
            {
                self.searcher.budget.next_task().spend_on_texts(self.members() + guard.label.len()).ok()?;
                let Some((deed, asked)) = self.with_approval(guard, approval) else { continue };
                let Ok(example) = self.searcher.find(&Question::by_coalition(deed, Some(asked - 1))) else { continue };
                let keys = approval.path()?;
                let message = format!(
                    "{} asks for {} from {keys}, but {} can change the keys there and then do without",
                    rule.name(),
                    count(asked, "signature"),
                    self.party(&example.party_names())
                );
                let help =
                    format!("guard those keys as strongly, or lock them with `always(-modifies({}))`", keys.root());
                let finding = Finding::warning("replaceable-approvers", message).with_help(help);
                let witness = example.there.ends_by_accepting(&example.shown[0]);
                return Some(finding.at(rule, span_of(rule, approval)).shown_by(witness));
            }
        }
        None
    }

    /// The deed of a commit that needs `approval` to get past `guard` and has it, and how many members that takes today.
    fn with_approval(&self, guard: &Guard<'_>, approval: &Predicate) -> Option<(Deed, usize)> {
        let pattern = approval.path()?;
        let mut deed = guard.with_other(approval, (approval.clone(), true));
        let mut approval = approval.clone();
        // That a newcomer can approve for a name of its own is no harm, so the name must be one that has a key now.
        if pattern.has_variable() {
            let mut paths = self.contract().state().keys_under(pattern.root()).map(|(path, _)| path);
            let name = pattern.name_in(paths.find(|path| pattern.covers(path.as_str()))?)?;
            deed.literals.iter_mut().for_each(|(predicate, _)| *predicate = predicate.for_name(name));
            approval = approval.for_name(name);
        }
        let asked = signatures_asked(&approval, self.keys_matching(approval.path()?));
        (asked > 0).then_some((deed, asked))
    }
}
