//! What is left of a contract's budgets.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most names that are listed for one budget.
const MOST_NAMES: usize = 50;
/// The most lines in all.
const MOST_BUDGETS: usize = 1000;

/// The tallies that a contract's rules keep at or below some number.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Budgets {
    /// The first 1,000, by rule. A budget that is kept for each name is listed for the 50 that have used the most.
    pub budgets: Vec<Budget>,
}

/// One budget. Its numbers are written as text, since a total can be larger than JSON carries exactly.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Budget {
    /// The rule that has it.
    pub rule: String,
    /// What is added up.
    pub english: String,
    /// The name for the rule's variable. It is null for a shared budget, and for the names that have used nothing.
    pub name: Option<String>,
    /// The present total.
    pub used: String,
    /// The highest total that is allowed. It is null if that is a stored value which is not set.
    pub limit: Option<String>,
    /// When the oldest amount leaves the window, in Unix milliseconds.
    pub frees_at: Option<u64>,
}

impl Budgets {
    /// Those of `contract` at `time`.
    pub fn of(contract: &contract_lang::Contract, time: u64) -> Self {
        let budgets = contract.budgets(time, MOST_NAMES).into_iter().take(MOST_BUDGETS).map(|budget| Budget {
            rule: budget.rule,
            english: budget.english,
            name: budget.name,
            used: budget.used.to_string(),
            limit: budget.limit.map(|limit| limit.to_string()),
            frees_at: budget.frees_at,
        });
        Self { budgets: budgets.collect() }
    }
}
