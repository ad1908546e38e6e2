//! The named actions that a word in lower case can mean.

use contract_lang::{Contract, Predicate};

/// The actions that many contracts have, each with the words for it.
const COMMON: [(&str, &[&str]); 9] = [
    ("PAY", &["pay", "pays", "paying", "payment", "payments", "spend", "spends", "spending"]),
    ("TRANSFER", &["transfer", "transfers", "transferring"]),
    ("REFUND", &["refund", "refunds", "refunding"]),
    ("WITHDRAW", &["withdraw", "withdrawal", "withdrawals", "withdrawing"]),
    ("DEPLOY", &["deploy", "deploys", "deploying", "deployment", "deployments"]),
    ("RELEASE", &["release", "releases", "releasing"]),
    ("MERGE", &["merge", "merges", "merged", "merging"]),
    ("APPROVE", &["approve", "approving", "approval", "approvals"]),
    ("REPEAL", &["repeal", "repeals", "repealing", "amendment", "amendments", "amending"]),
];

/// The action that `word` commonly means: `PAY` for "payments".
pub fn common_action(word: &str) -> Option<&'static str> {
    COMMON.into_iter().find(|(_, words)| words.contains(&word)).map(|(action, _)| action)
}

/// The named actions in the rules of `contract`.
pub fn actions_in(contract: &Contract) -> impl Iterator<Item = &str> {
    let literals = contract.rules().flat_map(|rule| rule.tree().literals());
    let atoms = literals.flat_map(|literal| literal.predicate.with_conditions());
    atoms.filter_map(|atom| match atom.as_plain() {
        Some(Predicate::Action(name)) => Some(name.as_str()),
        _ => None,
    })
}
