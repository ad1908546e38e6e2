//! Checking a stopped copy against what its referee signed last, and releasing the logs that are whole.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::io::{Read, Seek};

use ledger::store::{Store, StoreError};
use ledger::tree::{Frontier, StoredTree};
use ledger::{Checkpoint, LogId, PublicKey};
use serde::Serialize;

use crate::audit::{Expectations, Failure, audit_export};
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
    /// The log.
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
        let copy_size = self.store.size(&log)?;
        let copy_root = StoredTree::new(self.store, log).root(copy_size)?;
        let mut tree = Frontier::default();
        let mut extends_the_copy = false;
        let mut missing = Vec::new();
        let expectations = Expectations { log: Some(log), ..Expectations::default() };
        let audited = audit_export::<P>(export, key, &expectations, &mut |_, entry, _| {
            extends_the_copy |= entry.index == copy_size && tree.root() == copy_root;
            let record = entry.to_record(&tree);
            tree.push(&record.hashes);
            if extends_the_copy {
                missing.push(record);
            }
        });
        let checkpoint = match audited {
            Ok((checkpoint, _)) => checkpoint,
            Err(failure) => return Ok(Err(failure)),
        };
        self.store.append(&log, &missing)?;
        self.evidence.entry(log).or_default().recovered += missing.len() as u64;
        self.add_checkpoint(checkpoint);
        Ok(Ok(()))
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
