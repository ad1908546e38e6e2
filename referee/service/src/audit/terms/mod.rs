//! Holds every commit of a log to its contracts' terms: the rules, keys and starting values that the auditor expects.

mod contract;
mod part;

use std::collections::BTreeMap;

use ledger::{Account, Body, Entry, Fault, Game, Log};
use wording::{list, quoted};

use self::contract::{ContractTerms, signers_of};
use super::{Expectations, Expected};

/// The terms of one log, and how far its entries so far have met them.
pub(super) struct Terms<'a> {
    expectations: &'a Expectations,
    /// Only the contracts of which something is expected.
    contracts: BTreeMap<String, ContractTerms<'a>>,
    /// The first breach. It is kept so that a caller who carries on is never told that the terms were met.
    breach: Option<Fault>,
}

impl<'a> Terms<'a> {
    /// The terms of a log that has only its charter.
    pub fn new<G: Game>(log: &Log<G>, expectations: &'a Expectations) -> Result<Self, Fault> {
        let mut contracts = BTreeMap::new();
        for (name, account) in log.accounts() {
            if let Some(terms) = ContractTerms::new(name, account.founder(), log.version(), expectations) {
                contracts.insert(name.clone(), terms);
            }
        }
        let terms = Self { expectations, contracts, breach: None };
        // An audit that follows a live log may never reach its end, so a misspelt contract has to be noticed now.
        for expected in expectations.of_contracts() {
            terms.contracts_matching(expected)?;
        }
        Ok(terms)
    }

    /// Whether `entry`, which `log` has yet to take, is a refused move that the game counts against its side. Enough of
    /// those can end a game, so they are held to the terms as accepted commits are.
    pub fn is_counted_foul<G: Game>(&self, log: &Log<G>, entry: &Entry) -> bool {
        let Body::Refusal(envelope, error) = &entry.body else { return false };
        let name = envelope.commit.contract();
        if !self.contracts.contains_key(name) {
            return false;
        }
        let commit = &envelope.commit;
        let rules_agree =
            |account: &Account| account.contract().judge_at(commit.change(), &signers_of(envelope), entry.time).is_ok();
        log.play_of(commit).is_err_and(|foul| foul.code == error.code)
            && log.penalty_of(commit).is_some()
            && log.account(name).is_ok_and(rules_agree)
    }

    /// Holds an entry that has been found sound to the terms of its contract.
    pub fn check(&mut self, entry: &Entry, is_counted_foul: bool) -> Result<(), Fault> {
        self.unbroken()?;
        let Some(envelope) = entry.envelope() else { return Ok(()) };
        let Some(contract) = self.contracts.get_mut(envelope.commit.contract()) else { return Ok(()) };
        let checked = match entry.body {
            Body::Commit(_) => contract.check_commit(envelope, entry.time),
            _ if is_counted_foul => contract.check_foul(envelope, entry.time),
            _ => Ok(()),
        };
        self.breach = checked.err().map(|why| Fault::at(entry.index, why));
        self.unbroken()
    }

    /// Checks that all that was expected has arrived, and says in words what was confirmed.
    pub fn finish(mut self) -> Result<Vec<String>, Fault> {
        self.unbroken()?;
        for contract in self.contracts.values_mut() {
            contract.finish().map_err(Fault::whole)?;
        }
        let mut confirmed = Vec::new();
        for expected in self.expectations.of_contracts() {
            let contracts = list(self.contracts_matching(expected)?, "and");
            confirmed.push(format!("the {} of {contracts} are those of {}", expected.kind.noun(), expected.source));
        }
        Ok(confirmed)
    }

    fn unbroken(&self) -> Result<(), Fault> {
        self.breach.clone().map_or(Ok(()), Err)
    }

    /// The quoted names of the contracts that agree with `expected` so far. It is a fault if there are none.
    fn contracts_matching(&self, expected: &Expected) -> Result<Vec<String>, Fault> {
        let matching = self.contracts.iter().filter(|(_, contract)| contract.agrees_with(expected));
        let names: Vec<String> = matching.map(|(name, _)| quoted(name)).collect();
        if names.is_empty() {
            let named = expected.contract.as_deref().map(|name| format!(" named {}", quoted(name))).unwrap_or_default();
            let noun = expected.kind.noun();
            return Err(Fault::whole(format!("the log has no contract{named} with the {noun} of {}", expected.source)));
        }
        Ok(names)
    }
}
