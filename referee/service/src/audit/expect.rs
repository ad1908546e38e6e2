//! What an auditor knew beforehand, and holds the log to.

use std::collections::BTreeMap;
use std::sync::Arc;

use contract_lang::{Path, Rule, RuleFile};
use ledger::{Checkpoint, CommitId, LogId, Policy, PublicKey, Receipt};
use serde_json::Value;

use super::cosigned::check_quorum;

/// Everything that a log must agree with, beyond being sound.
#[derive(Clone, Debug, Default)]
pub struct Expectations {
    /// Its id.
    pub log: Option<LogId>,
    /// Its contracts' rules.
    pub rules: Vec<Expected>,
    /// Its contracts' keys, and any other [values](Expected::values) that they start with.
    pub rosters: Vec<Expected>,
    /// Earlier checkpoints that it must extend, already verified.
    pub checkpoints: Vec<Checkpoint>,
    /// Receipts whose entries it must hold, each with its verified checkpoint and, if known, its commit.
    pub receipts: Vec<(Receipt, Checkpoint, Option<CommitId>)>,
    /// Witnesses that must each have cosigned its checkpoint, or a register that has it.
    pub witnesses: Vec<ledger::WitnessKey>,
}

/// The rules, the keys or the starting values that a contract should have, and no others.
///
/// A contract must have all that is expected of it before it does anything else. Its rules and keys must then stay.
#[derive(Clone, Debug)]
pub struct Expected {
    pub(super) kind: Kind,
    /// The contract. Those that are not named must each match one of the expectations that name none.
    pub(super) contract: Option<String>,
    /// Where the expectation came from, for messages.
    pub(super) source: String,
    /// Each rule's canonical spelling by its name, or each key or value by its path.
    pub(super) items: BTreeMap<String, Value>,
    /// The rules again, ready to run. There are none for the other kinds.
    pub(super) rules: Vec<Arc<Rule>>,
}

/// The part of a contract that an [`Expected`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Rules,
    Keys,
    Values,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Rules, Self::Keys, Self::Values];

    /// What messages call it.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Rules => "rules",
            Self::Keys => "keys",
            Self::Values => "starting values",
        }
    }
}

/// The form in which two rules are compared, so that their spelling does not matter.
pub(super) fn canonical_spelling(rule: &Rule) -> Value {
    rule.tree().to_string().into()
}

impl Expected {
    /// These rules, however they are spelled.
    pub fn rules(contract: Option<String>, source: &str, file: &RuleFile) -> Self {
        let items = file.rules().iter().map(|rule| (rule.name().to_owned(), canonical_spelling(rule))).collect();
        Self { kind: Kind::Rules, contract, source: source.to_owned(), items, rules: file.rules().to_vec() }
    }

    /// These keys at these paths.
    pub fn roster(contract: Option<String>, source: &str, keys: impl IntoIterator<Item = (String, PublicKey)>) -> Self {
        let items = keys.into_iter().map(|(path, key)| (path, key.to_string().into())).collect();
        Self { kind: Kind::Keys, contract, source: source.to_owned(), items, rules: Vec::new() }
    }

    /// These values, none of which is a key, posted while the contract is set up. Later commits may change them as the
    /// rules allow. It belongs in [`Expectations::rosters`].
    pub fn values(contract: Option<String>, source: &str, values: impl IntoIterator<Item = (Path, Value)>) -> Self {
        let items = values.into_iter().map(|(path, value)| (path.to_string(), value)).collect();
        Self { kind: Kind::Values, contract, source: source.to_owned(), items, rules: Vec::new() }
    }
}

impl Expectations {
    /// Every log that an expectation names.
    pub fn logs(&self) -> impl Iterator<Item = LogId> {
        self.log.into_iter().chain(self.signed().map(|checkpoint| checkpoint.log))
    }

    /// Every checkpoint that the referee is known to have signed, those in receipts too.
    pub(super) fn signed(&self) -> impl Iterator<Item = &Checkpoint> {
        self.checkpoints.iter().chain(self.receipts.iter().map(|(_, checkpoint, _)| checkpoint))
    }

    /// Checks that every expected witness has cosigned the checkpoint in `note`, and says so in words.
    pub fn check_witnesses(&self, note: &str) -> Result<Vec<String>, ledger::Fault> {
        check_quorum(note, None, &Policy::all_of(&self.witnesses))
    }

    /// Everything that is expected of any contract.
    pub(super) fn of_contracts(&self) -> impl Iterator<Item = &Expected> {
        self.rules.iter().chain(&self.rosters)
    }

    /// The expectations of one kind that `contract` may match: those that name it, or else those that name none.
    pub(super) fn candidates(&self, kind: Kind, contract: &str) -> Vec<&Expected> {
        let naming = |name: Option<&str>| -> Vec<&Expected> {
            self.of_contracts().filter(|one| one.kind == kind && one.contract.as_deref() == name).collect()
        };
        let named = naming(Some(contract));
        if named.is_empty() { naming(None) } else { named }
    }
}
