//! The review of a contract's first commit.
//!
//! Before it nothing is guarded, so every rule makes something impossible or needs someone, as it is meant to. The
//! warnings are kept for a contract that can be stopped or seized, a game that cannot be played, and a member who can
//! block more than the others.

use super::next_commit::{Losses, Row};
use super::reviewer::Reviewer;
use crate::Severity;
use crate::analysis::model::Focus;
use crate::analysis::search::{Certainty, Question, Target};
use crate::analysis::solver::Exhausted;

impl Reviewer<'_> {
    pub fn review_first_commit(&mut self) -> Result<(), Exhausted> {
        let after = self.after;
        let hazards = after.hazards();
        if let Some(no_deadlock) = hazards.iter().find(|finding| finding.code == "no-deadlock") {
            self.doubt(no_deadlock.certainty);
        }
        self.review.findings.extend(hazards.into_iter().filter(|finding| finding.severity != Severity::Note));

        let focus = Focus::on_all(after.baseline());
        let all_are_alike = after.searcher.slice(focus.clone())?.classes.of_members.len() <= 1;
        let mut losses = Losses::default();
        for topic in self.topics.clone() {
            let is_a_concern = self.noun_of(&topic).is_some();
            if all_are_alike && !is_a_concern {
                continue;
            }
            let Ok((rights, power)) = after.power_now(&topic) else {
                self.doubt(Certainty::Unknown);
                continue;
            };
            let row = Row { topic, evidence: power.witness };
            if !all_are_alike && rights.essential.len() < after.members() {
                losses.add_vetoes(&row, &rights.essential, false);
            }
            if is_a_concern && rights.coalition.is_none() {
                losses.impossible.push(row);
            }
        }
        self.report(losses);
        if !all_are_alike {
            let target = Target::Narrowed { kept: Vec::new(), blockers: 1 };
            self.find_vetoes(&Question { keys_fixed: true, ..Question::new(target, focus) });
        }
        Ok(())
    }
}
