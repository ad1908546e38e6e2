//! Trying rules on a history that other rules governed.

use std::sync::Arc;

use super::{Contract, RulesAfter};
use crate::{Change, Denial, Rule, Signers, State, Version};

/// Rules that are shown the accepted commits of a real contract, and say which of them they would have refused.
///
/// The values and keys follow the real history, so each commit is judged in the state in which it was made. The rules
/// do not remember a commit that they refuse: a payment over a limit does not count towards a later total.
#[derive(Clone, Debug)]
pub struct Trial {
    contract: Contract,
}

impl Trial {
    /// Starts after a contract's first commit, which left `state` at `time`. The rules must have different names.
    pub fn new(state: State, time: u64, rules: &[Arc<Rule>]) -> Self {
        Self { contract: Contract::founded_at(Version::LATEST, time, state, rules) }
    }

    /// Judges the next commit that the real contract accepted. The rules that it adds take no part in the trial.
    pub fn push(&mut self, change: &Change, signers: &Signers, time: u64) -> Result<(), Denial> {
        let time = time.max(self.contract.time);
        let (rules_after, verdict) = match self.contract.judge_by_rules(change, signers, time) {
            Ok(rules_after) => (rules_after, Ok(())),
            Err(denial) => {
                let advances = self.contract.rules.iter().map(|running| running.monitor.standstill()).collect();
                // The time stays too. The next commit that the rules accept lets their windows run out.
                (RulesAfter { advances, time: self.contract.time }, Err(denial))
            }
        };
        self.contract.advance(change, rules_after);
        verdict
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Action;

    const HOUR: u64 = 3_600_000;

    #[test]
    fn a_refused_commit_changes_the_values_and_is_not_counted() {
        let rules = [
            ("each", "always(+num_lte(posted(/amount.num), /limit.num))"),
            ("daily", "always(+num_lte(sum(/amount.num, 24h), 150))"),
        ];
        let rules = rules.map(|(name, text)| Arc::new(Rule::new(name, text).unwrap()));
        let mut trial = Trial::new(State::default(), 0, &rules);
        let mut refusers = |hour: u64, amount: i64| {
            let actions = vec![
                Action::post("/amount.num", amount).unwrap(),
                Action::post("/limit.num", 100).unwrap(),
                Action::rule("daily", "always(false)"),
            ];
            match trial.push(&Change::new(actions).unwrap(), &Signers::new(), hour * HOUR) {
                Err(Denial::Refused(refusals)) => refusals.into_iter().map(|refusal| refusal.name).collect(),
                Err(other) => panic!("{other}"),
                Ok(()) => Vec::new(),
            }
        };
        assert_eq!(refusers(0, 90), ["each"], "there is no limit yet");
        assert_eq!(refusers(1, 100), [""; 0]);
        assert_eq!(refusers(2, 120), ["each", "daily"]);
        assert_eq!(refusers(3, 50), [""; 0]);
        assert_eq!(refusers(24, 1), ["daily"]);
        assert_eq!(refusers(25, 101), ["each", "daily"]);
        assert_eq!(refusers(26, 100), [""; 0]);
    }
}
