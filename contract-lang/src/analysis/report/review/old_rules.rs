//! The harms that a draft does through rules that were there before it, by arming them or by changing what they read.

use std::rc::Rc;

use super::reviewer::Reviewer;
use crate::analysis::model::{Focus, FormerKeys};
use crate::analysis::search::{Certainty, Example, Question, Target};
use crate::contract::Running;
use crate::{Change, Contract, Path, Type};

/// The places of the old rules that the draft disturbs. `without` is the contract after a commit that does nothing, in
/// the draft's place.
///
/// Any other old rule gives the verdicts that it would have given without the draft, once the former keys are put back.
pub fn disturbed_rules(without: &Contract, after: &Contract, draft: &Change) -> Vec<usize> {
    let has_changed = |path: &&Path| without.state().get(path.as_str()) != after.state().get(path.as_str());
    let changed: Vec<&Path> = draft.paths().filter(has_changed).collect();
    let is_disturbed = |old: &Running, new: &Running| {
        let program = old.rule.program();
        // Putting keys back cannot undo what a rule has come to remember under the new ones.
        let lasting = changed.iter().filter(|path| program.remembers() || path.kind() != Type::Id);
        let is_read = |path: &Path| {
            let mut atoms = program.all_atoms().filter(|atom| !atom.is_about_signers() || path.kind() == Type::Id);
            atoms.any(|atom| atom.paths_read().iter().any(|pattern| pattern.covers(path.as_str())))
        };
        !old.monitor.demands_the_same_as(&new.monitor) || lasting.into_iter().any(|path| is_read(path))
    };
    let pairs = without.running().iter().zip(after.running()).enumerate();
    pairs.filter(|(_, (old, new))| is_disturbed(old, new)).map(|(place, _)| place).collect()
}

impl Reviewer<'_> {
    /// Searches as if the `disturbed` rules were new, which finds all their harms, and some that they did before too.
    ///
    /// A harm is reported if the same commits all pass `without` the draft. Otherwise the question stays open.
    pub fn review_disturbed_rules(&mut self, without: Contract, disturbed: &[usize], former_keys: FormerKeys) {
        let kept: Vec<usize> = (0..without.rules().len()).filter(|rule| !disturbed.contains(rule)).collect();
        let without = Rc::new(without);
        let is_the_drafts_doing = |example: &Example| {
            let there = example.there.clone().repeated_on(without.clone());
            there.and_then(|there| there.ends_by_accepting(&example.shown[0])).is_some()
        };
        let members = self.vetoes_reported.iter().copied().collect();
        let focus = Focus { former_keys, members, ..Focus::on_all(self.after.baseline()) };
        for blockers in [1, 0] {
            if blockers == 0 && self.loss_reported {
                continue;
            }
            let target = Target::Narrowed { kept: kept.clone(), blockers };
            match self.after.searcher.find(&Question { keys_fixed: true, ..Question::new(target, focus.clone()) }) {
                Ok(example) if !is_the_drafts_doing(&example) => self.doubt(Certainty::Unknown),
                Ok(example) if blockers == 0 => self.report_loss(&example),
                Ok(example) => self.report_veto(&example),
                Err(certainty) => self.doubt(certainty),
            }
        }
    }
}
