//! The analysis of one contract. The other files of this folder each add the methods for one kind of answer.

use std::rc::Rc;

use crate::analysis::goal::Goal;
use crate::analysis::model::Baseline;
use crate::analysis::search::Searcher;
use crate::analysis::settings::{Options, Settings};
use crate::analysis::solver::{Budget, Exhausted};
use crate::{Contract, Rule};
use wording::list;

/// The analysis of one contract as it stands. All its answers draw on one budget.
pub struct Analyst {
    pub(super) searcher: Searcher,
    pub(super) settings: Settings,
}

impl Analyst {
    /// Prepares to answer about `contract`. Any goal can be asked about later, so `_goals` may be empty.
    pub fn new(contract: &Contract, _goals: &[Goal], options: &Options) -> Result<Self, Exhausted> {
        Self::with_settings(contract, &options.clone().into())
    }

    /// Prepares to answer about `contract`.
    pub fn with_settings(contract: &Contract, settings: &Settings) -> Result<Self, Exhausted> {
        Self::within(contract.clone(), settings, &settings.budget())
    }

    /// An analyst that shares a budget with others.
    pub(super) fn within(contract: Contract, settings: &Settings, budget: &Budget) -> Result<Self, Exhausted> {
        Ok(Self { searcher: Searcher::new(Rc::new(contract), settings, budget)?, settings: settings.clone() })
    }

    /// The number of different keys in the contract.
    pub fn members(&self) -> usize {
        self.baseline().members.len()
    }

    /// The `[state]` table with which a test file starts from this contract's values.
    pub fn state_table(&self) -> String {
        self.searcher.replay().into_evidence().state_table(self.contract().state())
    }

    /// Whether the work has run out or the analysis was stopped. If so, findings may be missing.
    pub fn is_cut_short(&self) -> bool {
        self.searcher.budget.is_all_spent()
    }

    pub(super) fn baseline(&self) -> &Baseline {
        &self.searcher.baseline
    }

    pub(super) fn contract(&self) -> &Contract {
        &self.baseline().contract
    }

    pub(super) fn rule(&self, place: usize) -> &Rule {
        &self.contract().running()[place].rule
    }

    /// Some members, in words: "a stranger", "alice alone", "all 3", "2 (such as alice and bob)".
    pub(super) fn party(&self, names: &[String]) -> String {
        match names {
            [] => "a stranger".into(),
            [one] => format!("{one} alone"),
            all if all.len() == self.members() => format!("all {}", all.len()),
            some => format!("{} (such as {})", some.len(), some_of(some)),
        }
    }
}

/// A few names, or the first few of many.
pub(super) fn some_of(names: &[String]) -> String {
    match names {
        [first, second, _, _, _, ..] => format!("{first}, {second} and {} others", names.len() - 2),
        _ => list(names, "and"),
    }
}
