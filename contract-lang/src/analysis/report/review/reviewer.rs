//! A review, and the state of one that is being written.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::analysis::report::analyst::Analyst;
use crate::analysis::report::finding::Finding;
use crate::analysis::report::topics::Topic;
use crate::analysis::search::{Certainty, Evidence};
use crate::{Change, Severity, Type};
use wording::list;

/// The code of the warning that something needs every member. It treats all alike, so it is no alarm.
pub(super) const UNANIMITY: &str = "unanimity";

/// What changes if a draft is accepted. Scenarios start from the contract as it would then be.
#[derive(Clone, Debug, Serialize)]
pub struct Review {
    /// Warnings first: a new veto, deadlock or loss of a power. Then notes.
    pub findings: Vec<Finding>,
    /// How sure it is that there is nothing more to warn of.
    pub certainty: Certainty,
}

impl Review {
    /// Whether a draft changes who decides: it adds a rule, or posts or deletes a key.
    pub fn is_due(change: &Change) -> bool {
        !change.rules().is_empty() || change.paths().any(|path| path.kind() == Type::Id)
    }

    /// Whether there is a warning, or a harm could be neither found nor ruled out. That something comes to need every
    /// member is worth a warning, but is not alarming.
    pub fn is_alarming(&self) -> bool {
        let alarms = |finding: &Finding| finding.severity != Severity::Note && finding.code != UNANIMITY;
        !self.certainty.covers_any_length() || self.findings.iter().any(alarms)
    }
}

pub(super) struct Reviewer<'a> {
    /// The analysis of the contract as the draft would leave it.
    pub after: &'a Analyst,
    pub topics: Vec<Topic>,
    pub review: &'a mut Review,
    /// The members whose new veto has been reported.
    pub vetoes_reported: BTreeSet<usize>,
    /// Whether something has been reported to become impossible.
    pub loss_reported: bool,
}

impl Reviewer<'_> {
    pub fn warn(&mut self, code: &'static str, message: &str, evidence: Option<Evidence>) {
        self.review.findings.push(Finding::warning(code, format!("after this, {message}")).shown_by(evidence));
    }

    /// Lowers the review's certainty to `certainty`, if it is higher.
    pub fn doubt(&mut self, certainty: Certainty) {
        self.review.certainty = self.review.certainty.min(certainty);
    }

    /// What the caller calls a topic, as in "every …".
    pub fn noun_of<'t>(&'t self, topic: &'t Topic) -> Option<&'t str> {
        let concern = self.after.settings.options.concerns.iter().find(|(goal, _)| *goal == topic.goal);
        topic.kind.as_ref().map(|kind| kind.noun.as_str()).or(concern.map(|(_, noun)| noun.as_str()))
    }

    /// "every move and every change to /x": all commits that do one of `topics`.
    pub fn every(&self, topics: &[&Topic]) -> String {
        let mut phrases: Vec<String> = Vec::new();
        for phrase in topics.iter().filter_map(|topic| self.noun_of(topic)).map(|noun| format!("every {noun}")) {
            if !phrases.contains(&phrase) {
                phrases.push(phrase);
            }
        }
        if topics.iter().any(|topic| topic.is_anything()) {
            phrases.push(if phrases.is_empty() { "every commit" } else { "every other commit" }.into());
            return list(phrases, "and");
        }
        let plain = || topics.iter().filter(|topic| topic.kind.is_none());
        let is_covered =
            |topic: &Topic| plain().any(|other| other.goal != topic.goal && other.goal.covers(&topic.goal));
        for topic in topics.iter().filter(|topic| self.noun_of(topic).is_none() && !is_covered(topic)) {
            phrases.push(match &topic.family {
                Some(family) if family.names.len() != 1 => {
                    format!("{} {}", family.written.every(), self.after.scope_of(family))
                }
                _ => topic.goal.every(),
            });
        }
        list(phrases, "and")
    }
}
