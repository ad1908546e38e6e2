//! What a contract costs whoever keeps it. No verdict depends on any of this.

use super::{Contract, Running};
use crate::eval::monitor::Monitor;
use crate::eval::state::{VALUE_OVERHEAD_BYTES, weight};
use crate::eval::truth::CommitInState;
use crate::{Change, Signers};

impl Contract {
    /// About how many bytes of memory it takes. The estimate errs on the high side, and costs no time.
    pub fn footprint(&self) -> usize {
        self.state.footprint() + self.names.footprint() + self.rules_footprint
    }

    /// About how many more bytes of memory it can take while `change` is judged at `time`, and once that is accepted.
    pub fn most_growth(&self, change: &Change, signers: &Signers, time: u64) -> usize {
        let commit = CommitInState::new(&self.state, change, signers, time.max(self.time));
        // A packed value has an index, which is at most three times as large as its text.
        let of_values: usize = change.posts().map(|(path, value)| 4 * weight(path, value) + VALUE_OVERHEAD_BYTES).sum();
        let of_old_rules = self.rules.iter().map(|running| running.monitor.most_growth(running.rule.program(), commit));
        let of_new_rules =
            change.rules().iter().map(|rule| rule.footprint() + Monitor::most_at_start(rule.program(), commit));
        of_values + of_old_rules.chain(of_new_rules).sum::<usize>()
    }

    /// The first time after `time` at which `change` might get another verdict, if no commit comes in between. It is
    /// `u64::MAX` if there is none. So a verdict need not be worked out again before then.
    pub fn verdict_lasts_until(&self, change: &Change, signers: &Signers, time: u64) -> u64 {
        let commit = CommitInState::new(&self.state, change, signers, time.max(self.time));
        let changes =
            self.rules.iter().filter_map(|running| running.monitor.next_change(running.rule.program(), commit));
        changes.min().unwrap_or(u64::MAX)
    }

    /// Brings the estimate for the rules up to date.
    pub(super) fn measure_rules(&mut self) {
        let footprint = |Running { rule, monitor }: &Running| rule.footprint() + monitor.footprint();
        self.rules_footprint = self.rules.iter().map(footprint).sum();
    }
}
