//! What each rule makes of one commit, and why.

use super::{Contract, Running};
use crate::eval::truth::CommitInState;
use crate::explain::{consent, refusal};
use crate::{Change, Signers};

/// One rule's part in a verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reason {
    /// The rule's name.
    pub rule: String,
    /// Whether it lets the commit pass.
    pub passes: bool,
    /// The facts that decide that, in English.
    pub why: String,
}

impl Contract {
    /// Each rule's part in the verdict of [`Self::judge_at`], oldest rule first.
    pub fn reasons(&self, change: &Change, signers: &Signers, time: u64) -> Vec<Reason> {
        let commit = CommitInState::new(&self.state, change, signers, time.max(self.time));
        let reason = |Running { rule, monitor }: &Running| {
            let (passes, why) = match monitor.judge(rule.program(), commit) {
                Ok(_) if monitor.has_ended() => (true, "it had ended before this commit".to_owned()),
                Ok(_) => (true, consent::explain(rule.program(), monitor, commit)),
                Err(name) => (false, refusal::explain(rule.program(), monitor, commit, &name)),
            };
            Reason { rule: rule.name().to_owned(), passes, why }
        };
        self.rules.iter().map(reason).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::{Action, Change, Contract, Rule, Signers, State};

    /// The reason for each of two payments, of 30 and then of 50, by Ann.
    fn reasons(formula: &str) -> [String; 2] {
        let mut contract = Contract::founded(State::default(), &[Arc::new(Rule::new("r", formula).unwrap())]);
        [30, 50].map(|amount| {
            let change = Change::new(vec![Action::post("/by/ann.num", amount).unwrap()]).unwrap();
            let reason = contract.reasons(&change, &Signers::new(), 0).remove(0);
            assert_eq!(reason.passes, contract.commit(&change, &Signers::new()).is_ok(), "{formula}");
            reason.why
        })
    }

    #[test]
    fn a_reason_names_the_facts_that_decide() {
        assert_eq!(reasons("always([+CLOSE] false)"), ["it lacks the action CLOSE"; 2]);
        assert_eq!(reasons("-CLOSE until +POST"), ["it posts a value", "it had ended before this commit"]);
        assert_eq!(reasons("next(-CLOSE)"), ["it asks nothing of this commit", "it lacks the action CLOSE"]);
        let [first, second] = reasons("always([+modifies(/by)] [+modifies(/by)] false)");
        assert_eq!(first, "it modifies /by, which binds later commits");
        assert_eq!(second, "it modifies /by, which this rule forbids (because of an earlier commit)");
        let [_, second] = reasons("always(+num_lte(sum(/by/$k.num, 1m), 100))");
        assert!(
            second.starts_with("it would bring the total of /by/ann.num in the last minute to 80, under 100"),
            "{second}"
        );
    }
}
