//! Stand-alone contracts whose keys are known by short names.

use std::sync::Arc;

use contract_lang::{Action, RuleFile, Source, Version};
use ledger::store::MemoryStore;
use ledger::{Charter, Commit, Entry, Fault, LogId, Notary, PublicKey, SecretKey};
use referee::Referee;
use referee::audit::{Expectations, Expected, Report};

use crate::table::{audit, export_of};

/// A log whose contracts are all founded by the key named `founder`.
pub struct Club {
    pub referee: Referee,
    pub log: LogId,
}

pub fn key(name: &str) -> PublicKey {
    SecretKey::insecure(name).public()
}

/// The action that puts the key named `holder` at `path`.
pub fn seat(path: &str, holder: &str) -> Action {
    Action::post(path, key(holder).to_string()).unwrap()
}

/// The actions that put each of the keys in `names` under `/board`, by its own name.
pub fn board(names: &str) -> Vec<Action> {
    names.split_whitespace().map(|name| seat(&format!("/board/{name}.id"), name)).collect()
}

/// The expectation of the keys that [`board`] posts.
pub fn roster(contract: Option<&str>, names: &str) -> Expected {
    let keys = names.split_whitespace().map(|name| (format!("/board/{name}.id"), key(name)));
    Expected::roster(contract.map(str::to_owned), "the roster", keys)
}

fn rule_file(text: &str) -> RuleFile {
    RuleFile::parse(&Source::new("rules", text)).unwrap()
}

/// The actions that add the rules in `text`.
pub fn adding(text: &str) -> Vec<Action> {
    rule_file(text).rules().iter().map(|rule| rule.action()).collect()
}

/// The expectation of the rules in `text`.
pub fn rules(contract: Option<&str>, text: &str) -> Expected {
    Expected::rules(contract.map(str::to_owned), "the file", &rule_file(text))
}

impl Club {
    pub fn with_contracts(names: &[&str]) -> Self {
        Self::in_version(Version::One, names)
    }

    pub fn in_version(version: Version, names: &[&str]) -> Self {
        let notary = Notary::new(SecretKey::insecure("referee"), None);
        let referee = Referee::new(notary, Arc::new(MemoryStore::default()));
        let charter = Charter::new("club", names.iter().map(|name| (*name, key("founder"))), None).unwrap();
        let log = referee.create(charter.with_version(version).unwrap()).unwrap().0;
        Self { referee, log }
    }

    /// A log with the one contract `main`, which has had its first commit.
    pub fn founded(actions: Vec<Action>) -> Self {
        let club = Self::with_contracts(&["main"]);
        club.commit(actions, "founder");
        club
    }

    /// Whether `contract` accepts `actions` from the keys named in `signers`.
    pub fn send(&self, contract: &str, actions: Vec<Action>, signers: &str) -> bool {
        let head = self.referee.read(self.log, |open| open.log().account(contract).unwrap().head()).unwrap();
        let keys: Vec<SecretKey> = signers.split_whitespace().map(SecretKey::insecure).collect();
        let commit = Commit::new(self.log, contract, head, actions).unwrap();
        self.referee.submit(self.log, commit.signed_by(&keys)).is_ok()
    }

    /// Sends a commit that `main` must accept.
    #[track_caller]
    pub fn commit(&self, actions: Vec<Action>, signers: &str) -> &Self {
        assert!(self.send("main", actions, signers), "the commit by {signers} was refused");
        self
    }

    pub fn lines(&self) -> Vec<String> {
        let size = self.referee.checkpoint(self.log).unwrap().0;
        let records = self.referee.store().read(&self.log, 0..size).unwrap();
        records.into_iter().map(|record| String::from_utf8(record.entry).unwrap()).collect()
    }

    pub fn entries(&self) -> Vec<Entry> {
        self.lines().iter().map(|line| Entry::parse(line.as_bytes()).unwrap()).collect()
    }

    pub fn audit(&self, rules: Vec<Expected>, rosters: Vec<Expected>) -> Result<Report, Fault> {
        let export = export_of(&self.lines(), &self.referee.checkpoint(self.log).unwrap().1);
        audit(&export, self.referee.notary(), &Expectations { rules, rosters, ..Expectations::default() })
    }
}
