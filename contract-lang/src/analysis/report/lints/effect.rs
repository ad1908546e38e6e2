//! Rules that refuse nothing, nothing new, or everything.

use crate::analysis::goal::Deed;
use crate::analysis::report::analyst::Analyst;
use crate::analysis::report::finding::Finding;
use crate::analysis::search::{Evidence, Question, Target};

impl Analyst {
    /// A scenario whose last commit the rule at `place` refuses.
    pub(super) fn a_refusal_by(&self, place: usize, signed_by_all: bool) -> Option<Evidence> {
        let target = Target::Refused { passed: Vec::new(), refusing: vec![place], signed_by_all };
        let example = self.searcher.find(&Question { target, ..Question::refused(&[], &[place]) }).ok()?;
        Some(example.there.refuses(&example.shown[0])?.into_evidence())
    }

    /// Whether it is proved that the rule at `place` refuses nothing that `others` accept.
    pub(super) fn has_no_effect(&self, place: usize, others: &[usize]) -> Option<Finding> {
        if !self.searcher.rules_out(&Question::refused(others, &[place])) {
            return None;
        }
        let rule = self.rule(place);
        let mut alone = Question::refused(&[], &[place]);
        alone.focus.rules_alone = true;
        if self.searcher.rules_out(&alone) {
            let finding =
                Finding::warning("never-refuses", format!("{} can never refuse anything (proved)", rule.name()));
            let help = "a rule cannot allow anything; it refuses by ending in `false`, like \
                        `always([+X -signed_by(/a.id)] false)`";
            return Some(finding.with_help(help).at(rule, rule.tree().span));
        }
        // If nothing can be accepted, then the rule to blame implies all others. That is said elsewhere.
        if self.members() == 0 || self.searcher.rights(&Deed::default()).is_ok_and(|rights| rights.coalition.is_none())
        {
            return None;
        }
        let evidence = self.a_refusal_by(place, false);
        let also_refusing =
            evidence.as_ref().and_then(|evidence| evidence.commits.last()).map_or(&[][..], |(_, by)| by);
        let suspects = others.iter().filter(|other| also_refusing.iter().any(|name| name == self.rule(**other).name()));
        let stricter = suspects.copied().find(|other| self.searcher.rules_out(&Question::refused(&[*other], &[place])));
        let by = stricter.map_or("the other rules", |other| self.rule(other).name());
        let finding = Finding::warning("implied", format!("{} is implied by {by} (proved)", rule.name()));
        let help = "it does nothing: every rule must pass, so a new rule cannot loosen another; remove or tighten it";
        Some(finding.with_help(help).at(rule, rule.tree().span).shown_by(evidence))
    }

    pub(super) fn refuses_everything(&self, place: usize) -> Option<Finding> {
        self.searcher.refuse_everything(vec![place]).ok().filter(|refuses| *refuses)?;
        let rule = self.rule(place);
        let finding =
            Finding::warning("refuses-all", format!("{} refuses every commit, whoever signs (proved)", rule.name()));
        let help = "say which commits it is about, like `always([+X -signed_by(/a.id)] false)`";
        Some(finding.with_help(help).at(rule, rule.tree().span).shown_by(self.a_refusal_by(place, true)))
    }

    /// With a roster this is reported as a deadlock.
    pub(super) fn refuse_everything_together(&self) -> Option<Finding> {
        let all = (0..self.contract().rules().len()).collect();
        let refuse = self.members() == 0 && self.searcher.refuse_everything(all) == Ok(true);
        refuse
            .then(|| Finding::warning("refuses-all", "together the rules refuse every commit, whoever signs (proved)"))
    }
}
