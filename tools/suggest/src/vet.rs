//! The analysis that every rule must pass before it is offered. Each failure is worded so that a model could repair it.

use contract_lang::analysis::{Analyst, Goal, Options, review};
use contract_lang::{Change, Contract, Signers};

use crate::draft::Draft;
use crate::{Author, Suggestion};

/// The analysis's warnings that mean a rule does not do what any sentence says.
const FATAL: [&str; 6] = ["never-refuses", "no-member", "threshold-too-high", "late-always", "no-always", "upper-case"];

/// Checks that `draft` makes sense as a contract's only rule, and then reviews adding it to `contract`.
pub fn vet(draft: &Draft, contract: &Contract, author: Author) -> Result<Suggestion, String> {
    let rule = draft.parse(contract)?;
    if rule.version() > contract.version() {
        return Err(format!(
            "the rule needs format version {}, and the contract is of version {}",
            rule.version(),
            contract.version()
        ));
    }
    let options = Options::default();
    let state = contract.state().clone();
    let alone = Contract::founded_at(contract.version(), contract.time(), state, std::slice::from_ref(&rule));
    let analyst = Analyst::new(&alone, &[], &options).map_err(|error| error.to_string())?;
    if let Some(fault) = analyst.lints().into_iter().find(|finding| FATAL.contains(&finding.code)) {
        return Err(match fault.help {
            Some(help) => format!("{}; {help}", fault.message),
            None => fault.message,
        });
    }
    if analyst.power(&Goal::Anything).needs.is_none() {
        return Err("that rule would refuse every commit, for good".into());
    }
    let change = Change::new(vec![rule.action()]).map_err(|error| error.to_string())?;
    Ok(Suggestion { review: review(contract, &change, &Signers::new(), &options), rule, author })
}
