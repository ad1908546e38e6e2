//! Running every lint on every rule.

use std::collections::BTreeSet;

use crate::analysis::report::analyst::Analyst;
use crate::analysis::report::finding::Finding;

impl Analyst {
    /// What is suspicious about each rule, in the rules' order.
    pub fn lints(&self) -> Vec<Finding> {
        self.lints_from(0)
    }

    /// The same for the rules from the place `first` on.
    pub(in crate::analysis::report) fn lints_from(&self, first: usize) -> Vec<Finding> {
        let places = first..self.contract().rules().len();
        let mut findings = vec![Vec::new(); places.end];
        // What can be read off the text comes first, so that it is said even if the work runs out.
        for (place, finding) in self.suspect_actions().into_iter().filter(|(place, _)| places.contains(place)) {
            findings[place].push(finding);
        }
        let amounts = self.amounts_of_actions();
        for place in places.clone() {
            findings[place].extend(self.tests_of_old_values(place, &amounts));
        }
        let known_paths = self.known_paths();
        for place in places.clone() {
            findings[place].extend(self.suspect_paths(place, &known_paths));
            findings[place].extend(self.wrong_reach(place));
        }

        // From the last rule back, so that of two that imply each other the earlier is kept.
        let mut needed: BTreeSet<usize> = (0..places.end).collect();
        for place in places.rev().take_while(|_| !self.is_cut_short()) {
            let found = &mut findings[place];
            found.extend(self.refuses_everything(place));
            found.extend(self.better_unsigned(place));
            found.extend(self.passes_on_missing_value(place));
            found.extend(self.ways_round_limits(place));
            found.extend(self.replaceable_approvers(place));
            needed.remove(&place);
            match self.has_no_effect(place, &needed.iter().copied().collect::<Vec<_>>()) {
                Some(finding) => found.push(finding),
                None => {
                    needed.insert(place);
                }
            }
        }
        let mut findings = findings.concat();
        if findings.iter().all(|finding| finding.code != "refuses-all") {
            findings.extend(self.refuse_everything_together());
        }
        findings
    }
}
