//! What other commits may change before a floating draft lands. Its review cannot foresee them.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::analysis::goal::Goal;
use crate::analysis::report::analyst::{Analyst, some_of};
use crate::analysis::report::finding::Finding;
use crate::analysis::report::powers::NEVER;
use crate::syntax::Atom;
use crate::{Pattern, Predicate, Rule};

/// The most paths that are named one by one.
const MOST_PATHS: usize = 6;

impl Analyst {
    /// A warning for each thing that bears on the review of a draft with `new_rules`, and that can change meanwhile.
    pub(super) fn changes_before_landing(&self, new_rules: &[Arc<Rule>]) -> Vec<Finding> {
        let programs = || self.contract().rules().chain(new_rules).map(|rule| rule.program());
        let atoms = programs().flat_map(|program| program.all_atoms()).filter(|atom| !atom.is_about_signers());
        let read: BTreeSet<&str> = atoms.flat_map(Atom::paths_read).map(Pattern::root).collect();
        let roots = if read.len() > MOST_PATHS { BTreeSet::from(["/"]) } else { read };
        let values = roots.into_iter().filter_map(|root| Pattern::new(root).ok()).map(Predicate::Modifies);

        let mut changes = Vec::new();
        for goal in [Goal::Roster, Goal::RULE].into_iter().chain(values.map(Goal::Doing)) {
            let power = self.power(&goal);

            if power.takes != NEVER {
                let message = format!("before it lands, other commits may {goal} (that takes {})", power.takes);
                changes.push(Finding::warning("floats", message));
            }
        }
        let remembering = self.contract().rules().filter(|rule| rule.program().remembers());
        let names: Vec<String> = remembering.map(|rule| rule.name().to_owned()).collect();
        if !names.is_empty() {
            let message = format!("before it lands, other commits may change what {} will demand", some_of(&names));
            changes.push(Finding::warning("floats", message));
        }
        if let Some(last) = changes.pop() {
            let help = "this review is of the contract as it is now; a draft that stays on the head lands only there";
            changes.push(last.with_help(help));
        }
        changes
    }
}
