//! Rules that bind fewer commits than they seem to.

use std::sync::Arc;

use crate::analysis::model::Focus;
use crate::analysis::report::analyst::Analyst;
use crate::analysis::report::finding::Finding;
use crate::analysis::search::{Evidence, Question, Target};
use crate::syntax::Kind;
use crate::{Contract, Rule};
use wording::list;

impl Analyst {
    /// `[] always(φ)` does not bind the next commit, and a rule with no `always` binds only the first few.
    pub(super) fn wrong_reach(&self, place: usize) -> Option<Finding> {
        let rule = self.rule(place);
        let formula = rule.tree();
        let is_lasting = formula.descendants().any(|part| matches!(part.kind, Kind::Always(_) | Kind::Until(..)));
        let (code, message, meant) = match &formula.kind {
            Kind::Box(label, body) if label.is_empty() && matches!(body.kind, Kind::Always(_)) => {
                ("late-always", "`[] always` does not bind the next commit", body.to_string())
            }
            _ if !is_lasting => {
                ("no-always", "with no `always`, this rule soon stops binding", format!("always({formula})"))
            }
            _ => return None,
        };
        let finding = Finding::warning(code, format!("{}: {message}", rule.name())).at(rule, formula.span);
        Some(finding.with_help(format!("did you mean `{meant}`?")).shown_by(self.accepted_against(&meant)))
    }

    /// A scenario that the contract accepts, and whose last commit the rule `meant` would have refused.
    fn accepted_against(&self, meant: &str) -> Option<Evidence> {
        let budget = &self.searcher.budget;
        let state = self.contract().state();
        budget
            .next_task()
            .spend(16 * (state.len() + self.contract().rules().len() + meant.len()) + state.bytes() / 8)
            .ok()?;
        let mut rules: Vec<Arc<Rule>> = self.contract().rules().cloned().collect();
        let present: Vec<usize> = (0..rules.len()).collect();
        rules.push(Arc::new(Rule::new("meant", meant).ok()?));
        let founded = Contract::founded_at(self.contract().version(), self.contract().time(), state.clone(), &rules);
        let with_meant = Self::within(founded, &self.settings, budget).ok()?;
        let example = with_meant.searcher.find(&Question::refused(&present, &[present.len()])).ok()?;
        example.there.repeated_on(self.searcher.baseline.contract.clone())?.ends_by_accepting(&example.shown[0])
    }

    pub(super) fn better_unsigned(&self, place: usize) -> Option<Finding> {
        let rule = self.rule(place);
        if !rule.program().signing_can_hurt() {
            return None;
        }
        let focus = Focus { rules: vec![place], ..Focus::default() };
        let example = self.searcher.find(&Question::new(Target::BetterUnsigned(place), focus)).ok()?;
        let [refused, accepted] = &example.shown[..] else { return None };
        let left_off = list(refused.signers.difference(&accepted.signers).map(|key| example.there.name_of(key)), "and");
        let message =
            format!("{} is met by leaving a signature off: what it refuses passes without {left_off}", rule.name());
        let help = "whoever sends a commit can drop signatures, so tie the condition to what the commit does";
        let evidence = example.there.refuses(refused).and_then(|there| there.ends_by_accepting(accepted));
        Some(Finding::warning("signature-off", message).with_help(help).at(rule, rule.tree().span).shown_by(evidence))
    }
}
