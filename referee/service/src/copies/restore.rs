//! Checking a stopped copy against what its referee signed last, and releasing the logs that are whole.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::io::{Read, Seek};

use ledger::store::{Record, Store, StoreError};
use ledger::tree::{Frontier, Hash, StoredTree};
use ledger::{Checkpoint, LogId, PublicKey, RegisterEntry, Registration};
use serde::Serialize;

use crate::audit::{Expectations, Failure, audit_export, audit_register};
use crate::plug::Plug;

/// How a copy of a log stands to what was signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// It is exactly what the latest checkpoint signs, so it is released.
    Whole,
    /// The checkpoints are older than the copy, so they say nothing of what came after it.
    Unproved,
    /// It lacks entries that were signed for.
    Behind,
    /// It is another history than the one that was signed.
    Forked,
}

/// What was found of one log.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The log, or [`LogId::REGISTER`].
    pub log: LogId,
    /// How the copy stands.
    pub standing: Standing,
    /// The entries that the copy has now.
    pub size: u64,
    /// The most entries that a checkpoint signs.
    pub signed_size: u64,
    /// The entries that were brought back from exports.
    pub recovered: u64,
}

/// What a restoration came to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Restored {
    /// A finding for each log of which there was a checkpoint.
    pub findings: Vec<Finding>,
    /// A log that is behind or forked, and yet had been released. If there is one, all earlier releases are withdrawn.
    pub released_in_error: Option<LogId>,
}

#[derive(Default)]
struct Evidence {
    checkpoints: Vec<Checkpoint>,
    recovered: u64,
}

/// Gathers the entries by which an export extends the copy of its log.
struct Recovery {
    copy_size: u64,
    copy_root: Hash,
    /// The tree of the export so far.
    tree: Frontier,
    missing: Vec<Record>,
}

impl Recovery {
    fn of(store: &dyn Store, log: LogId) -> Result<Self, StoreError> {
        let copy_size = store.size(&log)?;
        let copy_root = StoredTree::new(store, log).root(copy_size)?;
        Ok(Self { copy_size, copy_root, tree: Frontier::default(), missing: Vec::new() })
    }

    fn take(&mut self, record: Record) {
        let is_first_missing = record.index == self.copy_size && self.tree.root() == self.copy_root;
        self.tree.push(&record.hashes);
        if is_first_missing || !self.missing.is_empty() {
            self.missing.push(record);
        }
    }
}

/// The check of one copy. Give it the latest checkpoint or export of each log, and then finish it.
pub struct Restoration<'a> {
    store: &'a dyn Store,
    evidence: BTreeMap<LogId, Evidence>,
}

impl<'a> Restoration<'a> {
    /// Holds `store`, if it is not held yet. No referee may be serving it.
    pub fn begin(store: &'a dyn Store) -> Result<Self, StoreError> {
        if !store.is_held(None)? {
            store.hold()?;
        }
        Ok(Self { store, evidence: BTreeMap::new() })
    }

    /// Takes a checkpoint that has been verified with the referee's key.
    pub fn add_checkpoint(&mut self, checkpoint: Checkpoint) {
        self.evidence.entry(checkpoint.log).or_default().checkpoints.push(checkpoint);
    }

    /// Audits an export of `log`, and takes its checkpoint. If it extends the copy, the copy gets the entries that it
    /// lacks. The inner error is about the export, and the outer one about the copy.
    pub fn add_export<P: Plug>(
        &mut self,
        log: LogId,
        export: impl Read + Seek + Send,
        key: &PublicKey,
    ) -> Result<Result<(), Failure>, StoreError> {
        let mut recovery = Recovery::of(self.store, log)?;
        let expectations = Expectations { log: Some(log), ..Expectations::default() };
        match audit_export::<P>(export, key, &expectations, &mut |_, entry, _| {
            recovery.take(entry.to_record(&recovery.tree))
        }) {
            Ok((checkpoint, _)) => self.recover(checkpoint, &recovery).map(Ok),
            Err(failure) => Ok(Err(failure)),
        }
    }

    /// Does [`Self::add_export`] for an export of the register. Each log's last registration counts as a checkpoint.
    pub fn add_register(
        &mut self,
        export: impl Read + Seek,
        key: &PublicKey,
    ) -> Result<Result<(), Failure>, StoreError> {
        let mut recovery = Recovery::of(self.store, LogId::REGISTER)?;
        let mut latest: BTreeMap<LogId, Registration> = BTreeMap::new();
        let audited = audit_register(export, key, |entry, record| {
            recovery.take(record);
            if let RegisterEntry::Log(registration) = entry {
                latest.insert(registration.log, registration);
            }
        });
        let checkpoint = match audited {
            Ok(checkpoint) => checkpoint,
            Err(failure) => return Ok(Err(failure)),
        };
        for Registration { log, size, root } in latest.into_values() {
            self.add_checkpoint(Checkpoint { origin: checkpoint.origin.clone(), log, size, root });
        }
        self.recover(checkpoint, &recovery).map(Ok)
    }

    fn recover(&mut self, checkpoint: Checkpoint, recovery: &Recovery) -> Result<(), StoreError> {
        self.store.append(&checkpoint.log, &recovery.missing)?;
        self.evidence.entry(checkpoint.log).or_default().recovered += recovery.missing.len() as u64;
        self.add_checkpoint(checkpoint);
        Ok(())
    }

    /// Releases each log that is whole.
    pub fn finish(self) -> Result<Restored, StoreError> {
        let findings = self.evidence.iter().map(|(log, evidence)| self.examine(*log, evidence));
        let findings: Vec<Finding> = findings.collect::<Result<_, _>>()?;
        let mut released_in_error = None;
        for finding in &findings {
            let is_bad = matches!(finding.standing, Standing::Behind | Standing::Forked);
            if is_bad && !self.store.is_held(Some(&finding.log))? {
                released_in_error = Some(finding.log);
                self.store.hold()?;
            }
        }
        for finding in findings.iter().filter(|finding| finding.standing == Standing::Whole) {
            self.store.release(Some(&finding.log))?;
        }
        Ok(Restored { findings, released_in_error })
    }

    fn examine(&self, log: LogId, evidence: &Evidence) -> Result<Finding, StoreError> {
        let size = self.store.size(&log)?;
        let signed_size = evidence.checkpoints.iter().map(|checkpoint| checkpoint.size).max().unwrap_or(0);
        let mut standing = match signed_size.cmp(&size) {
            Ordering::Less => Standing::Unproved,
            Ordering::Equal => Standing::Whole,
            Ordering::Greater => Standing::Behind,
        };
        for checkpoint in evidence.checkpoints.iter().filter(|checkpoint| checkpoint.size <= size) {
            if StoredTree::new(self.store, log).root(checkpoint.size)? != checkpoint.root {
                standing = Standing::Forked;
            }
        }
        Ok(Finding { log, standing, size, signed_size, recovered: evidence.recovered })
    }
}
