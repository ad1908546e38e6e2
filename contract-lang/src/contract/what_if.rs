//! What the analysis asks of a contract, beyond verdicts. No verdict depends on any of it.

use std::sync::Arc;

use super::{Contract, RulesAfter, Running};
use crate::eval::monitor::Monitor;
use crate::eval::names::Names;
use crate::eval::truth::CommitInState;
use crate::{Change, Rule, Signers};

impl Contract {
    /// The contract as it would be if `change` were accepted. A rule that refuses it stays as it is.
    pub(crate) fn assuming(&self, change: &Change, signers: &Signers) -> Self {
        let commit = CommitInState::new(&self.state, change, signers, self.time);
        let advance = |Running { rule, monitor }: &Running| {
            monitor.judge(rule.program(), commit).unwrap_or_else(|_| monitor.standstill())
        };
        let mut after = self.clone();
        let advances = self.rules.iter().map(advance).collect();
        after.apply(change, RulesAfter { advances, time: self.time });
        after
    }

    /// The contract with the values that `change` leaves, and with every rule where it stands now.
    pub(crate) fn with_values_of(&self, change: &Change) -> Self {
        let mut changed = self.clone();
        let advances = self.rules.iter().map(|running| running.monitor.standstill()).collect();
        changed.apply(change, RulesAfter { advances, time: self.time });
        changed
    }

    /// The contract with `rule` added as its last, though no commit was made.
    pub(crate) fn with_rule(&self, rule: &Arc<Rule>) -> Self {
        let mut extended = self.clone();
        extended.bind(std::slice::from_ref(rule));
        extended
    }

    /// What `look` makes of `change` as the next commit. It sees the tallies of the rule at `place`, if one is given.
    pub(crate) fn look_at<T>(
        &self,
        change: &Change,
        signers: &Signers,
        place: Option<usize>,
        look: impl FnOnce(CommitInState<'_>) -> T,
    ) -> T {
        let commit = CommitInState::new(&self.state, change, signers, self.time);
        let Some(Running { rule, monitor }) = place.map(|place| &self.rules[place]) else { return look(commit) };
        let updates = monitor.updates(rule.program(), commit);
        look(CommitInState { totals: monitor.totals(rule.program(), &updates), ..commit })
    }

    /// A bound on the steps that [`Self::commit`] takes.
    pub(crate) fn work_for(&self, change: &Change, signers: &Signers) -> usize {
        let commit = CommitInState::new(&self.state, change, signers, self.time);
        let of_rules = self.rules.iter().map(|running| running.monitor.work_for(running.rule.program(), commit));
        let new_predicates = change.rules().iter().flat_map(|rule| &rule.program().atoms);
        let of_new_rules = 8 * self.state.len() * new_predicates.filter(|one| one.has_variable()).count();
        of_rules.fold(of_new_rules, usize::saturating_add)
    }

    /// Whether the rule at `place` refuses `change`.
    pub(crate) fn rule_refuses(&self, place: usize, change: &Change, signers: &Signers) -> bool {
        let Running { rule, monitor } = &self.rules[place];
        monitor.judge(rule.program(), CommitInState::new(&self.state, change, signers, self.time)).is_err()
    }

    /// What `change` at `time` leaves of the rule at `place`. It is `None` if that rule refuses it.
    pub(crate) fn left_of_rule(&self, place: usize, change: &Change, signers: &Signers, time: u64) -> Option<Monitor> {
        let Running { rule, monitor } = &self.rules[place];
        let advance = monitor.judge(rule.program(), CommitInState::new(&self.state, change, signers, time)).ok()?;
        let mut left = Monitor::clone(monitor);
        // Only the remainders of the result are right, since the values that group its names are the old ones.
        left.apply(rule.program(), advance, &self.state, change, time, &mut Names::default());
        Some(left)
    }

    /// Its rules with their monitors, oldest first.
    pub(crate) fn running(&self) -> &[Running] {
        &self.rules
    }
}
