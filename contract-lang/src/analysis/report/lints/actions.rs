//! Named actions that look like slips. Any word in capitals is an action, so a slip guards nothing and is no error.

use std::collections::BTreeSet;

use super::guards::atoms_with_spans;
use crate::Predicate;
use crate::analysis::report::analyst::Analyst;
use crate::analysis::report::finding::Finding;

/// The words in capitals that have a meaning of their own.
const BUILT_IN: [&str; 3] = ["POST", "DELETE", "RULE"];

impl Analyst {
    /// Each finding, with the place of its rule. A name is reported where it first stands.
    pub(super) fn suspect_actions(&self) -> Vec<(usize, Finding)> {
        let budget = self.searcher.budget.next_task();
        let known: BTreeSet<&str> = self.settings.actions.iter().map(String::as_str).chain(BUILT_IN).collect();
        let mut earlier: BTreeSet<&str> = BTreeSet::new();
        let mut findings = Vec::new();
        for (place, rule) in self.contract().rules().enumerate() {
            for (atom, span) in atoms_with_spans(rule) {
                let Some(Predicate::Action(name)) = atom.as_plain() else { continue };
                if earlier.contains(name.as_str()) || budget.spend_on_texts(known.len() + earlier.len()).is_err() {
                    continue;
                }
                let finding = if matches!(name.as_str(), "TRUE" | "FALSE") {
                    let finding =
                        Finding::warning("upper-case", format!("`{name}` is a named action, not the constant"));
                    let finding = finding.with_help(format!("did you mean `{}`?", name.to_lowercase()));
                    Some(finding.shown_by(self.a_refusal_by(place, false)))
                } else {
                    // A name that is known to be in use is no slip for one that only a rule has.
                    let others = known.iter().chain(&earlier).filter(|_| !known.contains(name.as_str()));
                    others.copied().find(|other| is_one_slip_from(name, other)).map(|other| slip(name, other))
                };
                findings.extend(finding.map(|finding| (place, finding.at(rule, span))));
                earlier.insert(name);
            }
        }
        findings
    }
}

fn slip(name: &str, other: &str) -> Finding {
    let finding = Finding::warning("similar-action", format!("the action {name} is one slip away from {other}"));
    finding
        .with_help(format!("a rule about {name} does nothing about {other}; if they are one action, spell them alike"))
}

/// Whether one letter is wrong, missing, extra or out of place. `STEP1` and `STEP2`, or `PLAN_A` and `PLAN_B`, differ
/// on purpose.
fn is_one_slip_from(name: &str, other: &str) -> bool {
    let without_label = |name: &str| {
        let name = name.rsplit_once('_').filter(|(_, last)| last.len() == 1).map_or(name, |(rest, _)| rest);
        name.replace(|c: char| c.is_ascii_digit(), "")
    };
    name.len().max(other.len()) >= 3
        && name.len().abs_diff(other.len()) <= 1
        && strsim::osa_distance(name, other) == 1
        && without_label(name) != without_label(other)
}
