//! What an auditor knew beforehand, and holds the log to.

use std::collections::BTreeMap;

use contract_lang::RuleFile;
use contract_lang::text::quoted;
use ledger::{Account, Checkpoint, CommitId, LogId, PublicKey, Receipt};

use crate::Log;

/// Everything that a log must agree with, beyond being sound.
#[derive(Clone, Debug, Default)]
pub struct Expectations {
    /// Its id.
    pub log: Option<LogId>,
    /// Its contracts' rules.
    pub rules: Vec<Expected>,
    /// Its contracts' keys.
    pub rosters: Vec<Expected>,
    /// Earlier checkpoints that it must extend, already verified.
    pub checkpoints: Vec<Checkpoint>,
    /// Receipts whose entries it must hold, each with its verified checkpoint and, if known, its commit.
    pub receipts: Vec<(Receipt, Checkpoint, Option<CommitId>)>,
    /// Witnesses that must each have cosigned its checkpoint.
    pub witnesses: Vec<ledger::WitnessKey>,
}

/// The rules or the keys that a contract should have, and no others.
#[derive(Clone, Debug)]
pub struct Expected {
    /// The contract. Those that are not named must each match one of the expectations that name none.
    contract: Option<String>,
    /// Where the expectation came from, for messages.
    source: String,
    items: BTreeMap<String, String>,
}

impl Expected {
    /// These rules, however they are spelled.
    pub fn rules(contract: Option<String>, source: &str, file: &RuleFile) -> Self {
        let items = file.rules().iter().map(|rule| (rule.name().to_owned(), rule.formula().to_string())).collect();
        Self { contract, source: source.to_owned(), items }
    }

    /// These keys at these paths.
    pub fn roster(contract: Option<String>, source: &str, keys: impl IntoIterator<Item = (String, PublicKey)>) -> Self {
        Self {
            contract,
            source: source.to_owned(),
            items: keys.into_iter().map(|(path, key)| (path, key.to_string())).collect(),
        }
    }

    fn differences(&self, found: &BTreeMap<String, String>) -> Vec<String> {
        let lacking = self.items.iter().filter_map(|(name, item)| match found.get(name) {
            None => Some(format!("it lacks {name}")),
            Some(other) => (other != item).then(|| format!("its {name} is {}", quoted(other))),
        });
        let extra =
            found.keys().filter(|name| !self.items.contains_key(*name)).map(|name| format!("it also has {name}"));
        lacking.chain(extra).collect()
    }
}

type Reader = fn(&Account) -> BTreeMap<String, String>;

fn rules_of(account: &Account) -> BTreeMap<String, String> {
    account.contract().rules().map(|rule| (rule.name().to_owned(), rule.formula().to_string())).collect()
}

fn keys_of(account: &Account) -> BTreeMap<String, String> {
    account.contract().state().keys_under("/").map(|(path, key)| (path.to_string(), key.to_owned())).collect()
}

impl Expectations {
    /// Checks that every expected witness has cosigned the checkpoint in `note`, and says so in words.
    pub fn check_witnesses(&self, note: &str) -> Result<Vec<String>, ledger::Fault> {
        let check = |witness: &ledger::WitnessKey| match witness.find(note, note) {
            Some(_) => Ok(format!("its checkpoint is cosigned by {}", witness.name)),
            None => Err(ledger::Fault::whole(format!(
                "the checkpoint is not cosigned by {}, so others may be shown another history",
                witness.name
            ))),
        };
        self.witnesses.iter().map(check).collect()
    }

    fn kinds(&self) -> impl Iterator<Item = (&'static str, &[Expected], Reader)> {
        let kinds = [("rules", &self.rules[..], rules_of as Reader), ("keys", &self.rosters[..], keys_of)];
        kinds.into_iter().filter(|(_, expected, _)| !expected.is_empty())
    }

    /// Checks that one contract has the expected rules and keys now.
    pub(super) fn check_contract(&self, name: &str, account: &Account) -> Result<(), String> {
        for (what, expected, read) in self.kinds() {
            let named = expected.iter().any(|one| one.contract.as_deref() == Some(name));
            let candidates = expected.iter().filter(|one| one.contract.as_deref() == named.then_some(name));
            let found = read(account);
            let nearest =
                candidates.map(|one| (one.differences(&found), one)).min_by_key(|(differences, _)| differences.len());
            if let Some((difference, one)) =
                nearest.and_then(|(differences, one)| Some((differences.into_iter().next()?, one)))
            {
                return Err(format!("the {what} of {} are not those of {}: {difference}", quoted(name), one.source));
            }
        }
        Ok(())
    }

    /// Checks every contract at the end of a log, and that no expectation went unused.
    pub(super) fn check_all(&self, log: &Log) -> Result<Vec<String>, String> {
        log.accounts().iter().try_for_each(|(name, account)| self.check_contract(name, account))?;
        let mut confirmed = Vec::new();
        for (what, expected, read) in self.kinds() {
            for one in expected {
                let concerned =
                    log.accounts().iter().filter(|(name, _)| one.contract.as_ref().is_none_or(|named| named == *name));
                let matching: Vec<String> =
                    concerned.filter(|(_, account)| read(account) == one.items).map(|(name, _)| quoted(name)).collect();
                if matching.is_empty() {
                    let which =
                        one.contract.as_deref().map(|name| format!(" named {}", quoted(name))).unwrap_or_default();
                    return Err(format!("the log has no contract{which} with the {what} of {}", one.source));
                }
                confirmed.push(format!(
                    "the {what} of {} are those of {}",
                    contract_lang::text::list(matching, "and"),
                    one.source
                ));
            }
        }
        Ok(confirmed)
    }
}
